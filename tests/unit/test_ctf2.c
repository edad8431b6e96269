/* In the metadata here, ' stands for a quotation mark and @ for the separator of fragments. */
#include "ctf/ctf2_declare.h"
#include "trace_writer.h"
#include "unit.h"

#define AUTO_TRACE CLEANUP(trace_free_at)

#define INTEGER(bits, more)                                                                                            \
    "{'type':'fixed-length-unsigned-integer','byte-order':'little-endian','length':" #bits more "}"
#define MEMBER(name, class) "{'name':'" name "','field-class':" class "}"
#define STRUCTURE(members) "{'type':'structure','member-classes':[" members "]}"
#define BYTE INTEGER(8, ",'alignment':8")

/* A16, A32 and A64 become the dialect's alignments. */
#define PLAIN(name, bits) MEMBER(name, INTEGER(bits, ",'alignment':A" #bits))
#define ROLE(role, bits)                                                                                               \
    MEMBER("no name says what this is", INTEGER(bits, ",'alignment':A" #bits ",'roles':['" role "']"))

// clang-format off
#define EVENT_HEADER(id_bits, short_time_bits, bit_alignment, last_short_id, escape)                                   \
    "{'type':'structure','minimum-alignment':8,'member-classes':["                                                     \
    MEMBER("tag", INTEGER(id_bits, bit_alignment(16) ",'roles':['event-record-class-id']")) ","                        \
    MEMBER("rest", "{'type':'variant','selector-field-location':{'origin':'event-record-header','path':['tag']},"      \
        "'options':[{'selector-field-ranges':[[0," #last_short_id "]],'field-class':"                                  \
        STRUCTURE(MEMBER("low", INTEGER(short_time_bits, bit_alignment(32) ",'roles':['default-clock-timestamp']")))   \
        "},{'selector-field-ranges':[[" #escape "," #escape "]],'field-class':"                                        \
        STRUCTURE(ROLE("event-record-class-id", 32) "," ROLE("default-clock-timestamp", 64)) "}]}") "]}"
#define ALIGNED(bits) ",'alignment':A" #bits
#define PACKED(bits) ""

static const char large_header[] = EVENT_HEADER(16, 32, ALIGNED, 65534, 65535);
static const char compact_header[] = EVENT_HEADER(5, 27, PACKED, 30, 31);

static const char metadata[] =
    "@{'type':'preamble','version':2,'uuid':[0,0,0,0,0,0,64,0,128,0,0,0,0,0,0,171]}\n"
    "@{'environment':{'domain':'ust','hostname':'writer','tracer_buffering_scheme':'uid','tracer_buffering_id':1000,"
    "    'trace_name':'a } and a \\' in a string'},"
    "  'packet-header-field-class':" STRUCTURE(
        ROLE("packet-magic-number", 32) ","
        MEMBER("uuid", "{'type':'static-length-blob','length':16,'roles':['metadata-stream-uuid']}") ","
        ROLE("data-stream-class-id", 32) "," ROLE("data-stream-id", 64)) ",'type':'trace-class'}"
    "@{'type':'clock-class','id':'monotonic','frequency':1000000000,'origin':'unix-epoch','uid':'boot',"
    "  'offset-from-origin':{'seconds':1798682250,'cycles':786595198}}"
    "@{'type':'data-stream-class','id':0,'packet-context-field-class':" STRUCTURE(
        ROLE("default-clock-timestamp", 64) "," ROLE("packet-end-default-clock-timestamp", 64) ","
        ROLE("packet-content-length", 64) "," ROLE("packet-total-length", 64) "," ROLE("packet-sequence-number", 64) ","
        ROLE("discarded-event-record-counter-snapshot", 64) "," PLAIN("cpu_id", 32)) ","
    "  'event-record-header-field-class':HEADER,"
    "  'event-record-common-context-field-class':" STRUCTURE(
        PLAIN("vpid", 32) "," PLAIN("vtid", 32) ","
        MEMBER("procname", "{'type':'static-length-string','length':17}") "," PLAIN("pid_ns", 64)) "}"
    "BETWEEN"
    "@{'type':'event-record-class','id':3,'name':'test:sample','payload-field-class':SAMPLE}"
    "@{'type':'event-record-class','id':40,'name':'test:sample','payload-field-class':SAMPLE}";

static const char sample_payload[] =
    STRUCTURE(MEMBER("Kind", BYTE) "," MEMBER("Name", "{'type':'null-terminated-string'}") "," PLAIN("Value", 64));
// clang-format on

#define EVENT(members) "@{'type':'event-record-class','id':9,'payload-field-class':" STRUCTURE(members) "}"
#define FIELD(class) EVENT(MEMBER("n", BYTE) "," MEMBER("x", class))
#define IN_PAYLOAD(path) "{'origin':'event-record-payload','path':[" path "]}"
#define BLOB(location) "{'type':'dynamic-length-blob','length-field-location':" location "}"
#define VARIANT(options) "{'type':'variant','selector-field-location':" IN_PAYLOAD("'n'") ",'options':[" options "]}"
#define OPTION(ranges, class) "{'selector-field-ranges':[" ranges "],'field-class':" class "}"

static const struct dialect x86;

static void trace_free_at(struct ctf_trace **trace)
{
    ctf_trace_free(*trace);
}

static void replace_all(char **text, const char *old, const char *new)
{
    for (char *at; (at = strstr(*text, old));) {
        AUTO_FREE char *before = *text;
        *text = must_format("%.*s%s%s", (int)(at - before), before, new, at + strlen(old));
    }
}

/* `between` goes before the event classes. Then `old`, if given, is changed to `new`, which must not hold it. */
static char *write_metadata(struct dialect dialect, const char *between, const char *old, const char *new)
{
    char *text = must_strdup(metadata);
    replace_all(&text, "HEADER", dialect.is_compact ? compact_header : large_header);
    if (dialect.is_aligned && dialect.is_compact)
        replace_all(&text, "'minimum-alignment':8", "'minimum-alignment':32");
    replace_all(&text, "SAMPLE", sample_payload);
    replace_all(&text, "BETWEEN", between);
    replace_all(&text, "A16", dialect.is_aligned ? "16" : "8");
    replace_all(&text, "A32", dialect.is_aligned ? "32" : "8");
    replace_all(&text, "A64", dialect.is_aligned ? "64" : "8");
    if (old)
        replace_all(&text, old, new);
    for (char *at = text; *at; at++)
        *at = (char)(*at == '\'' ? '"' : *at == '@' ? CTF2_SEPARATOR : *at);
    return text;
}

static struct ctf_trace *parse(const void *bytes, size_t size)
{
    struct ctf_trace *trace = ctf_trace_new();
    ctf_trace_add_metadata(trace, bytes, size);
    ctf_trace_finish_metadata(trace);
    return trace;
}

static struct ctf_trace *trace_of(struct dialect dialect, const char *between, const char *old, const char *new)
{
    AUTO_FREE char *text = write_metadata(dialect, between, old, new);
    return parse(text, strlen(text));
}

static void assert_whole(const struct ctf_trace *trace)
{
    assert_string_equal(trace->problem.text, "");
    assert_int_equal(trace->verdict, CTF_READABLE);
    assert_string_equal(trace->uuid, "00000000-0000-4000-8000-0000000000ab");
    assert_string_equal(trace->boot_id, "boot");
    assert_string_equal(trace->hostname, "writer");
    assert_int_equal(trace->clock_offset_ns, UINT64_C(1798682250786595198));
    assert_int_equal(trace->uid, 1000);
    assert_false(ctf_trace_lacks(trace, SLOT_PID));
    assert_int_equal(trace->event_class_count, 2);
    assert_string_equal(trace->stream_classes[0]->events_by_id[LONG_ID]->name, "test:sample");
}

static void assert_whole_in_any_pieces(const void *bytes, size_t size)
{
    for (uint64_t seed = 0, largest = 1; largest < 2 * size; largest *= 4) {
        AUTO_TRACE struct ctf_trace *trace = ctf_trace_new();
        for (size_t at = 0, piece; at < size; at += piece) {
            piece = 1 + random_below(&seed, MIN(largest, size - at));
            ctf_trace_add_metadata(trace, (const uint8_t *)bytes + at, piece);
        }
        assert_whole(trace); /* a live trace is never finished, and nothing follows its last brace */
        ctf_trace_finish_metadata(trace);
        assert_whole(trace);
    }
}

TEST(bare_text_may_arrive_in_any_pieces)
{
    AUTO_FREE char *text = write_metadata(x86, "", NULL, NULL);
    assert_whole_in_any_pieces(text, strlen(text));
}

TEST(packets_may_split_the_text_anywhere_and_arrive_in_any_pieces)
{
    AUTO_FREE char *text = write_metadata(x86, "", NULL, NULL);
    CLEANUP(buffer_clear) struct buffer packets = { 0 };
    for (size_t at = 0, size = strlen(text); at < size; at += 101) {
        char content[7 + 101] = "\0\0\0\x60\x01"; /* the rest of the longer header, which ends with its own size */
        size_t start = packets.size, length = MIN(101, size - at);
        memcpy(content + 7, text + at, length);
        write_metadata_packet(&packets, content, 7 + length, at % 5);
        packets.block[start + 35] = 2;
        packets.block[start + 36] = 0;
    }
    assert_whole_in_any_pieces(packets.block, packets.size);
}

TEST(roles_and_ranges_read_every_dialect)
{
    static const struct sample samples[] = { { 1001, 11, SHORT_ID, "a" },
                                             { 1002, 12, LONG_ID, "" },
                                             { UINT64_C(1) << 40, UINT64_MAX, SHORT_ID, "abc" } };
    for (unsigned i = 0; i < 4; i++) {
        struct dialect dialect = { .is_compact = i & 1, .is_aligned = i & 2 };
        AUTO_TRACE struct ctf_trace *trace = trace_of(dialect, "", NULL, NULL);
        AUTO_FREE struct ctf_packet *packet =
            write_packet(dialect, (struct packet_frame){ 2, 9, 1000, UINT64_MAX, 17 }, samples, COUNT_OF(samples));
        struct error error;
        assert_true(ctf_packet_parse(packet, trace, &error));
        assert_int_equal(packet->info.instance, 2);
        assert_int_equal(packet->info.sequence, 9);
        assert_int_equal(packet->info.begin_ns, 1000);
        assert_int_equal(packet->info.end_ns, UINT64_MAX);
        assert_int_equal(packet->info.events_discarded, 17);

        struct ctf_packet_reader reader;
        struct ctf_event event;
        ctf_packet_reader_start(&reader, packet);
        assert_true(dialect.is_aligned || reader.shortcut.id_limit > SHORT_ID);
        for (const struct sample *sample = samples; sample < samples + COUNT_OF(samples); sample++) {
            assert_int_equal(ctf_packet_read(&reader, &event), CTF_READ_EVENT);
            const struct ctf_layout *layout = event.class->layout;
            const struct ctf_field *value = &layout->fields[ctf_layout_find(layout, "Value")];
            assert_int_equal(event.class->id, sample->id);
            assert_int_equal(event.time_ns, sample->time_ns);
            assert_int_equal(event.pid, SAMPLE_PID);
            assert_int_equal(event.tid, SAMPLE_TID);
            assert_int_equal(event.pid_ns, SAMPLE_PID_NS);
            assert_int_equal(ctf_field_bits(value, event.payload, &event.marks), sample->value);
        }
        assert_int_equal(ctf_packet_read(&reader, &event), CTF_READ_END);
    }
}

TEST(a_packed_payload_is_flat_and_keeps_its_underscores)
{
    AUTO_TRACE struct ctf_trace *trace =
        trace_of(x86, EVENT(PLAIN("_size", 32) "," MEMBER("__data__", BLOB(IN_PAYLOAD("'_size'")))), NULL, NULL);
    const struct ctf_layout *layout = trace->event_classes[0]->layout;
    assert_int_equal(ctf_layout_find(layout, "__data__"), 1);
    assert_int_equal(layout->fields[1].kind, FIELD_BYTES);
}

TEST(payloads_of_other_providers_are_walked_to_their_end)
{
    static const struct {
        const char *class;
        uint8_t payload[32];
        uint64_t size;
    } cases[] = {
        /* The path decides, and not the nearest field of that name. */
        { FIELD(STRUCTURE(MEMBER("n", BYTE) "," MEMBER("y", BLOB(IN_PAYLOAD("'n'"))))), { 3, 9 }, 5 },
        { FIELD(STRUCTURE(MEMBER("n", BYTE) "," MEMBER("y", BLOB(IN_PAYLOAD("'x','n'"))))), { 3, 9 }, 11 },
        { FIELD("{'type':'static-length-array','length':2,'element-field-class':" STRUCTURE(
              MEMBER("k", BYTE) "," MEMBER("y", BLOB(IN_PAYLOAD("'x','k'")))) "}"),
          { 0, 1, 0, 2 },
          6 },
        { FIELD(VARIANT(OPTION("[0,0]", BYTE) "," OPTION(
              "[1,2],[7,9]", STRUCTURE(MEMBER("k", BYTE) "," MEMBER("y", BLOB(IN_PAYLOAD("'x','k'"))))))),
          { 8, 4 },
          6 },
        { FIELD("{'type':'dynamic-length-array','minimum-alignment':32,'element-field-class':" BYTE
                ",'length-field-location':" IN_PAYLOAD("'n'") "}"),
          { 2 },
          6 },
        { FIELD("{'type':'dynamic-length-string','length-field-location':" IN_PAYLOAD("'n'") "}"), { 4 }, 5 },
        { FIELD("{'type':'fixed-length-floating-point-number','length':64,'byte-order':'big-endian'}"), { 0 }, 9 },
        { FIELD(INTEGER(64, ",'mappings':{'all':[[0,18446744073709551615]]}")), { 0 }, 9 },
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        AUTO_TRACE struct ctf_trace *trace = trace_of(x86, cases[i].class, NULL, NULL);
        uint64_t slots[SLOT_COUNT] = { 0 };
        assert_string_equal(trace->problem.text, "");
        assert_int_equal(ctf_plan_run(&trace->event_classes[0]->payload, cases[i].payload, 0, 128, slots),
                         8 * cases[i].size);
    }
}

TEST(a_trace_that_lttng_would_not_write_is_refused_with_the_reason)
{
    static const char *const cases[][3] = {
        { "'version':2", "'version':3", "version other than 2" },
        { "'version':2,'uuid'", "'version':2,'extensions':{'x.org':{'zip':1}},'uuid'", "extension of \"x.org\"" },
        { "'uuid':[", "'other':[", "no UUID" },
        { "'preamble'", "'prelude'", "no preamble" },
        { "little-endian", "big-endian", "big-endian" },
        { "'frequency':1000000000", "'frequency':32768", "nanoseconds" },
        { "'unix-epoch'", "{'name':'boot','uid':'1'}", "Unix epoch" },
        { "'data-stream-class',", "'clock-class',", "several clocks" },
        { "'clock-class'", "'field-class-alias'", "alias" },
        { "'packet-magic-number'", "", "magic number" },
        { "'packet-content-length'", "", "content length" },
        { "'packet-total-length'", "", "total length" },
        { "'packet-end-default-clock-timestamp'", "", "end time" },
        { "'event-record-class-id'", "", "class id" },
        { "'packet-sequence-number'", "'colour'", "role \"colour\"" },
        { "['packet-total-length'", "['packet-content-length','packet-total-length'", "several roles" },
        { "static-length-string", "fixed-length-bit-map", "\"fixed-length-bit-map\"" },
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        AUTO_TRACE struct ctf_trace *trace = trace_of(x86, "", cases[i][0], cases[i][1]);
        assert_contains(trace->problem.text, cases[i][2]);
        assert_int_equal(trace->verdict, CTF_REFUSED);
    }
}

TEST(an_event_class_that_is_damaged_or_unsupported_costs_only_itself)
{
    static const char *const cases[][2] = {
        { FIELD("{'type':'optional'}"), "\"optional\"" },
        { FIELD("{'type':'variable-length-unsigned-integer'}"), "\"variable-length-unsigned-integer\"" },
        { FIELD("{'type':'null-terminated-string','encoding':'utf-16le'}"), "utf-16le" },
        { FIELD("'u8'"), "alias" },
        { FIELD(INTEGER(128, "")), "more than 64 bits" },
        { FIELD(INTEGER(8, ",'bit-order':'last-to-first'")), "bit order" },
        { FIELD(BLOB("{'path':['n']}")), "without an origin" },
        { FIELD(BLOB("{'origin':'packet-context','path':['n']}")), "depends on one in packet-context" },
        { FIELD(VARIANT(OPTION("[-1,0]", BYTE))), "negative selector" },
        { FIELD(VARIANT(OPTION("[0,18446744073709551615]", BYTE))), "53 bits" },
        { FIELD(VARIANT("")), "\"options\"" },
        { FIELD(BLOB(IN_PAYLOAD("'x'"))), "\"length-field-location\"" },
        { FIELD(BLOB(IN_PAYLOAD("'nonesuch'"))), "\"length-field-location\"" },
        { FIELD(INTEGER(0, "")), "\"length\"" },
        { FIELD(INTEGER(8.5, "")), "\"length\"" },
        { FIELD(INTEGER(8, ",'alignment':3")), "\"alignment\"" },
        { "@{'type':'event-record-class','id':70000}", "event classes" },
        { "@{'type':'event-record-class','id':'9'}", "\"id\"" },
        { "@{'type':'event-record-class',", "not valid JSON" },
        { "@[]", "\"type\"" },
        { "stray words", "outside a fragment" },
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        AUTO_TRACE struct ctf_trace *trace = trace_of(x86, cases[i][0], NULL, NULL);
        assert_contains(trace->problem.text, cases[i][1]);
        assert_contains(trace->problem.text, "at text offset");
        assert_int_equal(trace->verdict, CTF_READABLE);
        assert_int_equal(trace->event_class_count, 2);
    }
}

TEST(a_kernel_trace_is_set_aside_without_a_complaint)
{
    AUTO_TRACE struct ctf_trace *trace = trace_of(x86, "@what follows is not parsed", "'ust'", "'kernel'");
    assert_int_equal(trace->verdict, CTF_KERNEL);
    assert_string_equal(trace->problem.text, "");
}

TEST(cut_off_metadata_keeps_its_whole_fragments)
{
    AUTO_FREE char *text = write_metadata(x86, "", NULL, NULL);
    AUTO_TRACE struct ctf_trace *trace = parse(text, strlen(text) - 1);
    assert_contains(trace->problem.text, "cut off at offset");
    assert_int_equal(trace->event_class_count, 1);
}

TEST(the_size_and_the_depth_of_a_fragment_have_ceilings)
{
    AUTO_FREE char *long_fragment = must_format("@{%*s}", (int)CTF2_MAX_FRAGMENT, "");
    AUTO_TRACE struct ctf_trace *large = trace_of(x86, long_fragment, NULL, NULL);
    assert_contains(large->problem.text, "1 MiB");
    assert_int_equal(large->event_class_count, 2);

    char *class = must_strdup(BYTE);
    for (int i = 0; i < 100; i++) {
        AUTO_FREE char *inner = class;
        class = must_format(STRUCTURE(MEMBER("x", "%s")), inner);
    }
    AUTO_TRACE struct ctf_trace *deep = trace_of(x86, FIELD("DEEP"), "DEEP", class);
    assert_contains(deep->problem.text, "nest too deeply");
    free(class);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(bare_text_may_arrive_in_any_pieces),
        cmocka_unit_test(packets_may_split_the_text_anywhere_and_arrive_in_any_pieces),
        cmocka_unit_test(roles_and_ranges_read_every_dialect),
        cmocka_unit_test(a_packed_payload_is_flat_and_keeps_its_underscores),
        cmocka_unit_test(payloads_of_other_providers_are_walked_to_their_end),
        cmocka_unit_test(a_trace_that_lttng_would_not_write_is_refused_with_the_reason),
        cmocka_unit_test(an_event_class_that_is_damaged_or_unsupported_costs_only_itself),
        cmocka_unit_test(a_kernel_trace_is_set_aside_without_a_complaint),
        cmocka_unit_test(cut_off_metadata_keeps_its_whole_fragments),
        cmocka_unit_test(the_size_and_the_depth_of_a_fragment_have_ceilings),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
