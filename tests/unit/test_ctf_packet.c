#include "trace_writer.h"
#include "unit.h"

static const struct dialect dialects[] = {
    { .is_compact = false, .is_aligned = false },
    { .is_compact = true, .is_aligned = false },
    { .is_compact = false, .is_aligned = true },
    { .is_compact = true, .is_aligned = true },
};

static const struct ctf_field *field_of(const struct ctf_event *event, const char *name)
{
    int index = ctf_layout_find(event->class->layout, name);
    assert_true(index >= 0);
    return &event->class->layout->fields[index];
}

static void assert_sample(const struct ctf_event *event, const struct sample *sample)
{
    assert_int_equal(event->class->index, sample->id == LONG_ID);
    assert_int_equal(event->time_ns, sample->time_ns);
    assert_int_equal(event->pid, SAMPLE_PID);
    assert_int_equal(event->tid, SAMPLE_TID);
    assert_int_equal(event->pid_ns, SAMPLE_PID_NS);
    assert_int_equal(ctf_field_bits(field_of(event, "Kind"), event->payload, &event->marks), SAMPLE_KIND);
    assert_int_equal(ctf_field_bits(field_of(event, "Value"), event->payload, &event->marks), sample->value);
    struct raw_text name = ctf_field_bytes(field_of(event, "Name"), event->payload, &event->marks);
    assert_int_equal(name.size, strlen(sample->name));
    assert_memory_equal(name.data, sample->name, name.size);
}

static void assert_events(const struct ctf_packet *packet, const struct sample *samples, size_t count,
                          enum ctf_read_result ending)
{
    struct ctf_packet_reader reader;
    struct ctf_event event;
    ctf_packet_reader_start(&reader, packet);
    for (size_t i = 0; i < count; i++) {
        assert_int_equal(ctf_packet_read(&reader, &event), CTF_READ_EVENT);
        assert_sample(&event, &samples[i]);
    }
    assert_int_equal(ctf_packet_read(&reader, &event), ending);
}

/* Gaps of every magnitude, so that both short timestamps wrap and both overflow; names of every length modulo 8. */
static void invent(struct sample *samples, size_t count, uint64_t time_ns)
{
    static const char letters[] = "abcdefghijk";
    uint64_t seed = time_ns;
    for (size_t i = 0; i < count; i++) {
        time_ns += random_below(&seed, UINT64_C(1) << random_below(&seed, 35));
        samples[i] = (struct sample){ .time_ns = time_ns, .value = random_next(&seed) };
        samples[i].id = random_below(&seed, 4) ? SHORT_ID : LONG_ID;
        samples[i].name = &letters[random_below(&seed, sizeof letters)];
    }
}

static void assert_round_trip(struct dialect dialect, uint64_t begin_ns, const struct sample *samples, size_t count)
{
    struct error error;
    struct ctf_trace *trace = sample_trace(dialect);
    AUTO_FREE struct ctf_packet *packet =
        write_packet(dialect, (struct packet_frame){ 2, 9, begin_ns, UINT64_C(1) << 60, 17 }, samples, count);
    assert_true(ctf_packet_parse(packet, trace, &error));
    assert_int_equal(packet->info.instance, 2);
    assert_int_equal(packet->info.sequence, 9);
    assert_int_equal(packet->info.begin_ns, begin_ns);
    assert_int_equal(packet->info.end_ns, UINT64_C(1) << 60);
    assert_int_equal(packet->info.events_discarded, 17);
    assert_int_equal(packet->info.size, roundup(packet->size, 4096));
    assert_events(packet, samples, count, CTF_READ_END);
    ctf_trace_free(trace);
}

TEST(every_dialect_gives_back_what_was_written)
{
    struct sample samples[1000];
    invent(samples, COUNT_OF(samples), 123456789012);
    for (size_t i = 0; i < COUNT_OF(dialects); i++) {
        assert_round_trip(dialects[i], 123456789012, samples, COUNT_OF(samples));
        assert_round_trip(dialects[i], 123456789012, samples, 0);
    }
}

TEST(a_short_timestamp_wraps)
{
    for (size_t i = 0; i < COUNT_OF(dialects); i++) {
        uint64_t period = UINT64_C(1) << (dialects[i].is_compact ? 27 : 32);
        const struct sample samples[] = {
            { 5 * period, 0, SHORT_ID, "wraps from the packet's start" },
            { 5 * period, 0, SHORT_ID, "the same instant is no wrap" },
            { 6 * period - 1, 0, SHORT_ID, "the longest short gap" },
            { 7 * period - 2, 0, SHORT_ID, "and again, across a wrap" },
            { 8 * period - 2, 0, SHORT_ID, "a whole period needs the long form" },
            { 8 * period + 1, 0, SHORT_ID, "wraps from the long form" },
        };
        assert_round_trip(dialects[i], 5 * period - 1, samples, COUNT_OF(samples));
    }
}

TEST(a_packet_cut_anywhere_gives_its_whole_events)
{
    struct sample samples[8];
    invent(samples, COUNT_OF(samples), 0);
    for (size_t i = 0; i < COUNT_OF(dialects); i++) {
        size_t ends[COUNT_OF(samples) + 1];
        for (size_t count = 0; count < COUNT_OF(ends); count++) {
            AUTO_FREE struct ctf_packet *start = write_packet(dialects[i], (struct packet_frame){ 0 }, samples, count);
            ends[count] = start->size;
        }
        struct ctf_trace *trace = sample_trace(dialects[i]);
        AUTO_FREE struct ctf_packet *whole =
            write_packet(dialects[i], (struct packet_frame){ 0 }, samples, COUNT_OF(samples));
        for (size_t size = 0, count = 0; size < whole->size; size++) {
            struct error error;
            AUTO_FREE struct ctf_packet *cut = ctf_packet_new(size);
            memcpy(cut->data, whole->data, size);
            count += size == ends[count + 1];
            assert_int_equal(ctf_packet_parse(cut, trace, &error), size >= ends[0]);
            if (size >= ends[0])
                assert_events(cut, samples, count, CTF_READ_MALFORMED);
        }
        ctf_trace_free(trace);
    }
}

TEST(an_unknown_id_ends_the_packet)
{
    const struct sample samples[] = { { 1, 0, SHORT_ID, "" }, { 2, 0, SHORT_ID + 1, "" }, { 3, 0, SHORT_ID, "" } };
    struct error error;
    struct ctf_trace *trace = sample_trace(dialects[0]);
    AUTO_FREE struct ctf_packet *packet = write_packet(dialects[0], (struct packet_frame){ 0 }, samples, 3);
    assert_true(ctf_packet_parse(packet, trace, &error));
    assert_events(packet, samples, 1, CTF_READ_UNKNOWN_ID);
    ctf_trace_free(trace);
}

TEST(a_damaged_header_is_refused_with_the_reason)
{
    static const struct {
        size_t offset;
        const char *reason;
    } cases[] = { { 0, "no packet starts" }, { 20, "stream" }, { 55, "sizes" }, { 56, "sizes" }, { 63, "sizes" } };
    struct ctf_trace *trace = sample_trace(dialects[0]);
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        struct error error;
        AUTO_FREE struct ctf_packet *packet = write_packet(dialects[0], (struct packet_frame){ 0 }, NULL, 0);
        packet->data[cases[i].offset] ^= 1;
        assert_false(ctf_packet_parse(packet, trace, &error));
        assert_contains(error.text, cases[i].reason);
    }
    ctf_trace_free(trace);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(every_dialect_gives_back_what_was_written),    cmocka_unit_test(a_short_timestamp_wraps),
        cmocka_unit_test(a_packet_cut_anywhere_gives_its_whole_events), cmocka_unit_test(an_unknown_id_ends_the_packet),
        cmocka_unit_test(a_damaged_header_is_refused_with_the_reason),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
