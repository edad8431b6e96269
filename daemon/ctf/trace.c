#include "ctf/trace.h"

#include "common/cursor.h"
#include "ctf/ctf2_declare.h"
#include "ctf/declare.h"
#include "ctf/tsdl_declare.h"

#define METADATA_MAGIC 0x75D11D57U
#define METADATA_MAJOR_AT 35
#define METADATA_HEADER 37
#define METADATA_HEADER_CTF2 44
#define FIELD_BUDGET 500000

struct ctf_trace *ctf_trace_new(void)
{
    struct ctf_trace *trace = must_zalloc(sizeof *trace);
    trace->uid = -1;
    trace->parser.field_budget = FIELD_BUDGET;
    return trace;
}

void ctf_trace_free(struct ctf_trace *trace)
{
    if (!trace)
        return;
    for (size_t i = 0; i < trace->event_class_count; i++) {
        struct ctf_event_class *event = trace->event_classes[i];
        ctf_plan_clear(&event->context);
        ctf_plan_clear(&event->payload);
        free(event->layout);
        free(event);
    }
    for (size_t i = 0; i < trace->stream_id_limit; i++) {
        struct ctf_stream_class *stream = trace->stream_classes[i];
        if (!stream)
            continue;
        ctf_plan_clear(&stream->packet_context);
        ctf_plan_clear(&stream->event_header);
        free(stream->events_by_id);
        free(stream);
    }
    free(trace->event_classes);
    free(trace->stream_classes);
    ctf_plan_clear(&trace->packet_header);
    buffer_clear(&trace->parser.packets);
    buffer_clear(&trace->parser.text);
    arena_clear(&trace->parser.tsdl.arena);
    free(trace);
}

static void refuse(struct ctf_trace *trace, const char *why)
{
    trace->verdict = CTF_REFUSED;
    fail(&trace->problem, "%s", why);
}

static void note_damage(struct ctf_trace *trace, const char *what, const char *unit, size_t offset)
{
    if (!*trace->problem.text)
        fail(&trace->problem, "%s at %s %zu", what, unit, offset);
}

static void parse_statements(struct ctf_trace *trace)
{
    struct buffer *text = &trace->parser.text;
    if (text->size && !trace->parser.parsed_text)
        trace->parser.is_ctf2 = *buffer_data(text) == CTF2_SEPARATOR;

    for (size_t length = 1; length && text->size && trace->verdict == CTF_READABLE;) {
        const char *start = (const char *)buffer_data(text);
        struct error error;
        if (!(trace->parser.is_ctf2 ? ctf2_declare_next : tsdl_declare_next)(trace, start, text->size, &length,
                                                                             &error)) {
            if (trace->verdict == CTF_REFUSED)
                trace->problem = error;
            note_damage(trace, error.text, "text offset", trace->parser.parsed_text);
        }
        trace->parser.parsed_text += length;
        buffer_consume(text, length);
    }
}

static void skip_damaged_packet(struct ctf_trace *trace)
{
    static const uint32_t magic = METADATA_MAGIC;
    static const char seam[] = "\n?\n"; /* keeps the halves of two statements from passing for one */
    struct buffer *packets = &trace->parser.packets;
    note_damage(trace, "damaged metadata packet", "offset", trace->parser.received - packets->size);
    buffer_append(&trace->parser.text, seam, strlen(seam));

    const uint8_t *start = buffer_data(packets), *next = memmem(start + 1, packets->size - 1, &magic, sizeof magic);
    buffer_consume(packets, next ? (size_t)(next - start) : packets->size - (sizeof magic - 1));
}

/* u32 magic, uuid, u32 checksum, u32 content bits, u32 packet bits, 3 bytes of schemes, u8 major, u8 minor, text.
 * CTF 2 has 7 more bytes before the text. */
static void unwrap_packets(struct ctf_trace *trace, bool accept_partial)
{
    struct buffer *packets = &trace->parser.packets;
    while (packets->size >= METADATA_HEADER) {
        struct cursor header = cursor_over(buffer_data(packets), METADATA_HEADER);
        uint32_t magic = cursor_u32(&header);
        cursor_take(&header, 20);
        size_t content_size = cursor_u32(&header) / 8, packet_size = cursor_u32(&header) / 8;
        size_t header_size = buffer_data(packets)[METADATA_MAJOR_AT] == 2 ? METADATA_HEADER_CTF2 : METADATA_HEADER;
        if (magic != METADATA_MAGIC || content_size < header_size || content_size > packet_size ||
            packet_size > CTF_MAX_METADATA) {
            skip_damaged_packet(trace);
            continue;
        }
        if (packets->size < (accept_partial ? header_size : packet_size))
            return;
        buffer_append(&trace->parser.text, buffer_data(packets) + header_size,
                      MIN(content_size, packets->size) - header_size);
        buffer_consume(packets, MIN(packet_size, packets->size));
    }
}

void ctf_trace_add_metadata(struct ctf_trace *trace, const void *bytes, size_t size)
{
    if (trace->verdict != CTF_READABLE)
        return;
    if (size > CTF_MAX_METADATA - trace->parser.received) {
        refuse(trace, "the metadata is larger than 16 MiB");
        return;
    }
    struct buffer *arrived = &trace->parser.packets;
    trace->parser.received += size;
    buffer_append(arrived, bytes, size);

    if (trace->parser.form == FORM_UNKNOWN && arrived->size >= sizeof(uint32_t)) {
        struct cursor start = cursor_over(buffer_data(arrived), arrived->size);
        uint32_t magic = cursor_u32(&start);
        trace->parser.form = magic == METADATA_MAGIC ? FORM_PACKETS : FORM_TEXT;
        if (magic == __builtin_bswap32(METADATA_MAGIC))
            refuse(trace, CTF_BIG_ENDIAN_PROBLEM);
    }
    if (trace->parser.form == FORM_PACKETS) {
        unwrap_packets(trace, false);
    } else if (trace->parser.form == FORM_TEXT) {
        buffer_append(&trace->parser.text, buffer_data(arrived), arrived->size);
        buffer_clear(arrived);
    }
    parse_statements(trace);
}

void ctf_trace_finish_metadata(struct ctf_trace *trace)
{
    bool cut = trace->parser.packets.size > 0;
    if (trace->parser.form == FORM_PACKETS)
        unwrap_packets(trace, true);
    parse_statements(trace);
    if (trace->verdict != CTF_READABLE)
        return;

    const struct buffer *rest = &trace->parser.text;
    if (rest->size) /* TSDL may end in blanks and comments */
        cut |= trace->parser.is_ctf2 || lexer_over((const char *)buffer_data(rest), rest->size).token.kind != TOKEN_END;
    if (cut)
        note_damage(trace, "the metadata is cut off", "offset", trace->parser.received);
    if (!trace->packet_header.step_count) {
        note_damage(trace, "no CTF trace is declared", "offset", 0);
        trace->verdict = CTF_REFUSED;
    }
}

bool ctf_trace_lacks(const struct ctf_trace *trace, enum ctf_slot context)
{
    for (size_t i = 0; i < trace->stream_id_limit; i++)
        if (trace->stream_classes[i] && !ctf_plan_captures(&trace->stream_classes[i]->event_header, context))
            return true;
    return false;
}
