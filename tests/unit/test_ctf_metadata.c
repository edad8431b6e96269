#include "trace_writer.h"
#include "unit.h"

#define CLASSES 6
#define AUTO_TRACE CLEANUP(trace_free_at)

static const struct dialect x86;

static void trace_free_at(struct ctf_trace **trace)
{
    ctf_trace_free(*trace);
}

static void add_text(struct ctf_trace *trace, const char *text)
{
    ctf_trace_add_metadata(trace, text, strlen(text));
}

static struct ctf_trace *parse(const void *bytes, size_t size)
{
    struct ctf_trace *trace = ctf_trace_new();
    ctf_trace_add_metadata(trace, bytes, size);
    ctf_trace_finish_metadata(trace);
    return trace;
}

/* The preamble, then `between`, then the sample class under the ids below CLASSES. */
static char *whole_text(const char *between)
{
    AUTO_FREE char *preamble = write_preamble(x86);
    char *text = must_format("%s%s", preamble, between);
    for (uint32_t id = 0; id < CLASSES; id++) {
        AUTO_FREE char *before = text;
        AUTO_FREE char *class = write_sample_class(x86, id);
        text = must_format("%s%s", before, class);
    }
    return text;
}

static struct buffer in_packets(const char *text, size_t text_per_packet)
{
    struct buffer packets = { 0 };
    for (size_t at = 0, size = strlen(text); at < size; at += text_per_packet)
        write_metadata_packet(&packets, text + at, MIN(text_per_packet, size - at), at % 5);
    return packets;
}

static void assert_whole(const struct ctf_trace *trace)
{
    assert_string_equal(trace->problem.text, "");
    assert_int_equal(trace->verdict, CTF_READABLE);
    assert_string_equal(trace->uuid, "00000000-0000-4000-8000-000000000001");
    assert_string_equal(trace->boot_id, "00000000-0000-4000-8000-000000000002");
    assert_string_equal(trace->hostname, "writer");
    assert_int_equal(trace->clock_offset_ns, 2000000005);
    assert_int_equal(trace->uid, 1000);
    assert_false(ctf_trace_lacks(trace, SLOT_PID));
    assert_int_equal(trace->event_class_count, CLASSES);
    assert_string_equal(trace->stream_classes[0]->events_by_id[CLASSES - 1]->name, "test:sample");
}

static void assert_whole_in_any_pieces(const void *bytes, size_t size)
{
    for (uint64_t seed = 0, largest = 1; largest < 2 * size; largest *= 2) {
        AUTO_TRACE struct ctf_trace *trace = ctf_trace_new();
        for (size_t at = 0, piece; at < size; at += piece) {
            piece = 1 + random_below(&seed, MIN(largest, size - at));
            ctf_trace_add_metadata(trace, (const uint8_t *)bytes + at, piece);
        }
        assert_whole(trace); /* a live trace is never finished */
        ctf_trace_finish_metadata(trace);
        assert_whole(trace);
    }
}

TEST(bare_text_may_arrive_in_any_pieces)
{
    AUTO_FREE char *text = whole_text("");
    assert_whole_in_any_pieces(text, strlen(text));
}

TEST(packets_may_split_the_text_anywhere_and_arrive_in_any_pieces)
{
    AUTO_FREE char *text = whole_text("");
    for (size_t text_per_packet = 1; text_per_packet < 5000; text_per_packet *= 7) {
        CLEANUP(buffer_clear) struct buffer packets = in_packets(text, text_per_packet);
        assert_whole_in_any_pieces(packets.block, packets.size);
    }
}

TEST(growth_leaves_earlier_classes_in_place)
{
    AUTO_TRACE struct ctf_trace *trace = sample_trace(x86);
    const struct ctf_stream_class *stream = trace->stream_classes[0];
    const struct ctf_event_class *first = stream->events_by_id[SHORT_ID];
    for (uint32_t id = 100; id < 400; id++) {
        AUTO_FREE char *class = write_sample_class(x86, id);
        add_text(trace, class);
        assert_int_equal(stream->events_by_id[id]->index, id - 100 + 2);
    }
    assert_ptr_equal(trace->stream_classes[0], stream);
    assert_ptr_equal(stream->events_by_id[SHORT_ID], first);
    assert_null(stream->events_by_id[99]);
}

TEST(an_event_may_be_declared_before_its_stream)
{
    AUTO_TRACE struct ctf_trace *trace = sample_trace(x86);
    add_text(trace, "event { name = \"early\"; id = 2; stream_id = 1; };");
    add_text(trace, "stream { id = 1; event.header := struct large; };");
    assert_string_equal(trace->problem.text, "");
    assert_string_equal(trace->stream_classes[1]->events_by_id[2]->name, "early");
}

TEST(lengths_and_tags_are_found_by_their_paths)
{
    static const struct {
        const char *fields;
        uint8_t payload[32];
        uint64_t size;
    } cases[] = {
        { "u8 _n; struct { u8 n; u8 x[n]; } s;", { 3, 9 }, 11 },
        { "u8 _n; struct { u8 n; } s; u8 x[_n];", { 3, 9 }, 5 },
        { "u8 n; struct { u8 n; } s; u8 x[event.fields.s.n];", { 3, 9 }, 11 },
        { "enum : u8 { a, b = 4 ... 6, a = 9 } t; variant either <t> v;", { 5 }, 5 },
        { "enum : u8 { a, b = 4 ... 6, a = 9 } t; variant either <t> v[2];", { 9 }, 3 },
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        AUTO_TRACE struct ctf_trace *trace = sample_trace(x86);
        AUTO_FREE char *class = must_format("event { id = 9; fields := struct { %s }; };", cases[i].fields);
        add_text(trace, "variant either { u8 _a; u32 _b; };");
        add_text(trace, class);
        assert_string_equal(trace->problem.text, "");
        uint64_t slots[SLOT_COUNT] = { 0 };
        const struct ctf_plan *plan = &trace->stream_classes[0]->events_by_id[9]->payload;
        assert_int_equal(ctf_plan_run(plan, cases[i].payload, 0, 128, slots), 8 * cases[i].size);
    }
}

TEST(what_cannot_be_read_is_refused_with_the_reason)
{
    static const char *const cases[][2] = {
        { "trace { byte_order = be; };", "big-endian" },
        { "\x75\xd1\x1d\x57 the magic of a packet, swapped", "big-endian" },
        { "clock { freq = 1000; };", "nanoseconds" },
        { "env { domain = \"ust\"; };", "no CTF trace" },
        { "", "no CTF trace" },
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        AUTO_TRACE struct ctf_trace *trace = parse(cases[i][0], strlen(cases[i][0]));
        assert_int_equal(trace->verdict, CTF_REFUSED);
        assert_contains(trace->problem.text, cases[i][1]);
    }
}

TEST(metadata_has_a_ceiling)
{
    AUTO_FREE char *blanks = must_zalloc(CTF_MAX_METADATA);
    AUTO_TRACE struct ctf_trace *trace = sample_trace(x86);
    ctf_trace_add_metadata(trace, blanks, CTF_MAX_METADATA);
    assert_int_equal(trace->verdict, CTF_REFUSED);
    assert_contains(trace->problem.text, "16 MiB");
}

TEST(a_kernel_trace_is_set_aside_without_a_complaint)
{
    AUTO_FREE char *text = whole_text("env { domain = \"kernel\"; }; what follows is not parsed;");
    AUTO_TRACE struct ctf_trace *trace = parse(text, strlen(text));
    assert_int_equal(trace->verdict, CTF_KERNEL);
    assert_string_equal(trace->problem.text, "");
    assert_int_equal(trace->event_class_count, 0);
}

TEST(a_stream_without_the_pid_is_noticed)
{
    AUTO_TRACE struct ctf_trace *trace = sample_trace(x86);
    add_text(trace, "stream { id = 1; event.header := struct large; event.context := struct { u32 _vtid; }; };");
    assert_true(ctf_trace_lacks(trace, SLOT_PID));
}

TEST(a_comment_does_not_end_at_its_own_star)
{
    AUTO_FREE char *text = whole_text("/*/ still a comment; */");
    AUTO_TRACE struct ctf_trace *trace = parse(text, strlen(text));
    assert_whole(trace);
}

TEST(a_damaged_statement_costs_only_itself)
{
    static const char *const cases[][2] = {
        { "event { id = 9; fields := struct { nonesuch a; }; };", "unknown type \"nonesuch\"" },
        { "event { id = 9; fields := struct { u8 a[count]; }; };", "\"count\"" },
        { "event { id = 9; fields := struct { integer { size = 65; } a; }; };", "invalid size" },
        { "event { id = 9; fields := struct { integer { size = 8; align = 3; } a; }; };", "invalid alignment" },
        { "event { id = 9; stream_id = 256; };", "stream class id" },
        { "event { id = 70000; };", "event classes" },
        { "stream { id = 0; };", "declared twice" },
        { "event { id = 9; name = \"no closing quote; };\n", "expected" },
        { "event { id = 9; fields := struct { u8 a; ; };", "unknown type" },
        { "event { id = 9; }", "expected \";\"" },
        { "stray words\n", "expected" },
    };
    AUTO_FREE char *preamble = write_preamble(x86);
    AUTO_FREE char *place = must_format("at text offset %zu", strlen(preamble) - 1);
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        AUTO_FREE char *text = whole_text(cases[i][0]);
        AUTO_TRACE struct ctf_trace *trace = parse(text, strlen(text));
        assert_contains(trace->problem.text, cases[i][1]);
        assert_contains(trace->problem.text, place);
        assert_int_equal(trace->event_class_count, CLASSES);
    }
}

TEST(a_damaged_packet_costs_only_the_statements_in_it)
{
    static const size_t places[] = { 0, 27, 31 }; /* the magic, and the top bytes of both sizes */
    AUTO_FREE char *text = whole_text("");
    size_t second = (size_t)(strstr(text, "id = 1;") - text), third = (size_t)(strstr(text, "; id = 3;") - text);
    for (size_t i = 0; i < COUNT_OF(places); i++) {
        CLEANUP(buffer_clear) struct buffer packets = { 0 };
        write_metadata_packet(&packets, text, second, 0);
        size_t offset = packets.size;
        write_metadata_packet(&packets, text + second, third - second, 0);
        write_metadata_packet(&packets, text + third, strlen(text) - third, 0);
        packets.block[offset + places[i]] ^= 0x40;

        AUTO_TRACE struct ctf_trace *trace = parse(packets.block, packets.size);
        AUTO_FREE char *expected = must_format("damaged metadata packet at offset %zu", offset);
        assert_string_equal(trace->problem.text, expected);
        assert_int_equal(trace->event_class_count, CLASSES - 3);
        assert_non_null(trace->stream_classes[0]->events_by_id[CLASSES - 1]);
    }
}

TEST(cut_off_metadata_keeps_its_whole_statements)
{
    AUTO_FREE char *text = whole_text("");
    CLEANUP(buffer_clear) struct buffer packets = in_packets(text, 4096);
    struct ctf_trace *traces[] = { parse(text, strlen(text) - 10), parse(packets.block, packets.size - 10) };
    for (size_t i = 0; i < COUNT_OF(traces); i++) {
        assert_int_equal(traces[i]->verdict, CTF_READABLE);
        assert_contains(traces[i]->problem.text, "cut off at offset");
        assert_int_equal(traces[i]->event_class_count, CLASSES - 1);
        ctf_trace_free(traces[i]);
    }
}

TEST(aliases_that_double_at_each_level_run_out_of_budget)
{
    AUTO_TRACE struct ctf_trace *trace = sample_trace(x86);
    add_text(trace, "typealias struct { } := t0;");
    for (int level = 1; level <= 30; level++) {
        AUTO_FREE char *alias = must_format("typealias struct { t%d a; t%d b; } := t%d;", level - 1, level - 1, level);
        add_text(trace, alias);
    }
    add_text(trace, "event { id = 9; fields := t30; };");
    assert_contains(trace->problem.text, "too many fields");
}

TEST(deep_nesting_does_not_overflow_the_stack)
{
    AUTO_TRACE struct ctf_trace *trace = sample_trace(x86);
    CLEANUP(buffer_clear) struct buffer text = { 0 };
    for (int i = 0; i < 50000; i++)
        buffer_append(&text, "enum:", 5);
    buffer_append(&text, ";", 1);
    ctf_trace_add_metadata(trace, text.block, text.size);
    assert_contains(trace->problem.text, "nest too deeply");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(bare_text_may_arrive_in_any_pieces),
        cmocka_unit_test(packets_may_split_the_text_anywhere_and_arrive_in_any_pieces),
        cmocka_unit_test(growth_leaves_earlier_classes_in_place),
        cmocka_unit_test(an_event_may_be_declared_before_its_stream),
        cmocka_unit_test(lengths_and_tags_are_found_by_their_paths),
        cmocka_unit_test(what_cannot_be_read_is_refused_with_the_reason),
        cmocka_unit_test(metadata_has_a_ceiling),
        cmocka_unit_test(a_kernel_trace_is_set_aside_without_a_complaint),
        cmocka_unit_test(a_stream_without_the_pid_is_noticed),
        cmocka_unit_test(a_comment_does_not_end_at_its_own_star),
        cmocka_unit_test(a_damaged_statement_costs_only_itself),
        cmocka_unit_test(a_damaged_packet_costs_only_the_statements_in_it),
        cmocka_unit_test(cut_off_metadata_keeps_its_whole_statements),
        cmocka_unit_test(aliases_that_double_at_each_level_run_out_of_budget),
        cmocka_unit_test(deep_nesting_does_not_overflow_the_stack),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
