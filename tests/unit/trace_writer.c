#include "trace_writer.h"

static const char preamble[] =
    "trace {\n"
    "  major = 1; minor = 8; uuid = \"00000000-0000-4000-8000-000000000001\"; byte_order = le;\n"
    "  packet.header := struct { u32 magic; u8 uuid[16]; u32 stream_id; u64 stream_instance_id; };\n"
    "};\n"
    "env {\n"
    "  domain = \"ust\"; hostname = \"writer\"; tracer_buffering_scheme = \"uid\"; tracer_buffering_id = 1000;\n"
    "  trace_name = \"a }; and a \\\" and a /* in a string\";\n"
    "};\n"
    "clock {\n"
    "  name = \"monotonic\"; uuid = \"00000000-0000-4000-8000-000000000002\";\n"
    "  freq = 1000000000; /* a }; in a comment */ offset_s = 2; offset = 5; // and a }; here\n"
    "};\n"
    "struct packet_context {\n"
    "  u64 timestamp_begin; u64 timestamp_end; u64 content_size; u64 packet_size; u64 packet_seq_num;\n"
    "  unsigned long events_discarded; u32 cpu_id;\n"
    "};\n"
    "struct compact {\n"
    "  enum : u5 { compact = 0 ... 30, extended = 31 } id;\n"
    "  variant <id> { struct { u27 timestamp; } compact; struct { u32 id; u64 timestamp; } extended; } v;\n"
    "} align(%u);\n"
    "struct large {\n"
    "  enum : u16 { compact = 0 ... 65534, extended = 65535 } id;\n"
    "  variant <id> { struct { u32 timestamp; } compact; struct { u32 id; u64 timestamp; } extended; } v;\n"
    "} align(%u);\n"
    "stream {\n"
    "  id = 0; event.header := struct %s; packet.context := struct packet_context;\n"
    "  event.context := struct { u32 _vpid; u32 _vtid; u8 _procname[17]; u64 _pid_ns; };\n"
    "};\n";

static unsigned alignment(struct dialect dialect, unsigned bits)
{
    return dialect.is_aligned ? bits : 8;
}

char *write_preamble(struct dialect dialect)
{
    AUTO_FREE char *blocks =
        must_format(preamble, alignment(dialect, 32), alignment(dialect, 16), dialect.is_compact ? "compact" : "large");
    return must_format("/* CTF 1.8 */\n"
                       "typealias integer { size = 5; align = 1; signed = false; } := u5;\n"
                       "typealias integer { size = 27; align = 1; signed = false; } := u27;\n"
                       "typealias integer { size = 8; align = 8; signed = false; } := u8;\n"
                       "typealias integer { size = 16; align = %u; signed = false; } := u16;\n"
                       "typealias integer { size = 32; align = %u; signed = false; } := u32;\n"
                       "typealias integer { size = 64; align = %u; signed = false; } := u64;\n"
                       "typealias u64 := unsigned long;\n%s",
                       alignment(dialect, 16), alignment(dialect, 32), alignment(dialect, 64), blocks);
}

char *write_sample_class(struct dialect dialect, uint32_t id)
{
    return must_format("event {\n"
                       "  name = \"test:sample\"; id = %u; stream_id = 0;\n"
                       "  fields := struct { u8 _Kind; string _Name; integer { size = 64; align = %u; } _Value; };\n"
                       "};\n",
                       id, alignment(dialect, 64));
}

static void put_zeros(struct buffer *out, size_t size)
{
    memset(buffer_room(out, size), 0, size);
    out->size += size;
}

void write_metadata_packet(struct buffer *out, const char *text, size_t size, size_t padding)
{
    uint32_t content_bits = 8 * (37 + size), packet_bits = content_bits + 8 * padding;
    buffer_append(out, &(uint32_t){ 0x75D11D57 }, 4);
    put_zeros(out, 20);
    buffer_append(out, &content_bits, 4);
    buffer_append(out, &packet_bits, 4);
    buffer_append(out, "\0\0\0\1\10", 5);
    buffer_append(out, text, size);
    put_zeros(out, padding);
}

struct ctf_trace *sample_trace(struct dialect dialect)
{
    struct ctf_trace *trace = ctf_trace_new();
    char *parts[] = { write_preamble(dialect), write_sample_class(dialect, SHORT_ID),
                      write_sample_class(dialect, LONG_ID) };
    for (size_t i = 0; i < COUNT_OF(parts); i++) {
        ctf_trace_add_metadata(trace, parts[i], strlen(parts[i]));
        free(parts[i]);
    }
    return trace;
}

struct writer {
    struct dialect dialect;
    struct buffer bytes;
    uint64_t time_ns;
};

static void align_to(struct writer *w, size_t size)
{
    if (w->dialect.is_aligned)
        put_zeros(&w->bytes, roundup(w->bytes.size, size) - w->bytes.size);
}

static void put(struct writer *w, uint64_t value, size_t size)
{
    align_to(w, size);
    buffer_append(&w->bytes, &value, size);
}

static void put_event_header(struct writer *w, const struct sample *sample)
{
    bool is_compact = w->dialect.is_compact;
    uint32_t escape = is_compact ? 31 : 65535;
    bool is_short = sample->id < escape && (sample->time_ns - w->time_ns) >> (is_compact ? 27 : 32) == 0;
    w->time_ns = sample->time_ns;
    align_to(w, is_compact ? 4 : 2);
    if (!is_short) {
        put(w, escape, is_compact ? 1 : 2);
        align_to(w, 8);
        put(w, sample->id, 4);
        put(w, sample->time_ns, 8);
    } else if (is_compact) {
        put(w, sample->id | sample->time_ns << 5, 4);
    } else {
        put(w, sample->id, 2);
        put(w, sample->time_ns, 4);
    }
}

static void put_event(struct writer *w, const struct sample *sample)
{
    put_event_header(w, sample);
    align_to(w, 8);
    put(w, SAMPLE_PID, 4);
    put(w, SAMPLE_TID, 4);
    buffer_append(&w->bytes, (char[17]){ "thread" }, 17);
    put(w, SAMPLE_PID_NS, 8);

    put(w, SAMPLE_KIND, 1);
    buffer_append(&w->bytes, sample->name, strlen(sample->name) + 1);
    put(w, sample->value, 8);
}

struct ctf_packet *write_packet(struct dialect dialect, struct packet_frame frame, const struct sample *samples,
                                size_t count)
{
    struct writer w = { .dialect = dialect, .time_ns = frame.begin_ns };
    put(&w, 0xC1FC1FC1, 4);
    put_zeros(&w.bytes, 16 + 4); /* the uuid, and the stream class */
    put(&w, frame.instance, 8);
    put(&w, frame.begin_ns, 8);
    put(&w, frame.end_ns, 8);
    size_t sizes_at = w.bytes.size;
    put_zeros(&w.bytes, 16);
    put(&w, frame.sequence, 8);
    put(&w, frame.events_discarded, 8);
    put(&w, frame.instance, 4);
    for (size_t i = 0; i < count; i++)
        put_event(&w, &samples[i]);

    struct ctf_packet *packet = ctf_packet_new(w.bytes.size);
    memcpy(packet->data, w.bytes.block, w.bytes.size);
    memcpy(packet->data + sizes_at, (uint64_t[]){ 8 * w.bytes.size, 8 * roundup(w.bytes.size, 4096) }, 16);
    buffer_clear(&w.bytes);
    return packet;
}
