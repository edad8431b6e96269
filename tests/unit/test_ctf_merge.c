#include "trace_writer.h"
#include "unit.h"

#include "ctf/merge.h"

#include <inttypes.h>

#define STREAMS 5
#define TIMES(...) (const uint64_t[]){ __VA_ARGS__ }, COUNT_OF(((const uint64_t[]){ __VA_ARGS__ }))

static const struct dialect x86;

struct stream {
    struct ctf_stream *merged;
    struct packet_frame next; /* of the packet to come */
};

/* What the sink was told is written down as words, such as "a10" for stream a's event at time 10. */
static struct {
    struct ctf_trace *trace;
    struct ctf_progress progress;
    struct ctf_merge *merge;
    struct stream streams[STREAMS];
    char told[1024];
    uint64_t events, late_events, disordered_events, last_ns;
} rig;

static struct stream *const a = &rig.streams[0], *const b = &rig.streams[1];

#define TELL(format, ...)                                                                                              \
    format_into(strchr(rig.told, 0), sizeof rig.told - strlen(rig.told), "%s" format, *rig.told ? " " : "", __VA_ARGS__)

static char letter(const struct stream *stream)
{
    return (char)('a' + (stream - rig.streams));
}

static void on_event(void *owner, const struct ctf_event *event, bool is_late)
{
    TELL("%c%" PRIu64 "%s", letter(owner), event->time_ns, is_late ? "(late)" : "");
    rig.events++;
    rig.late_events += is_late;
    rig.disordered_events += event->time_ns < rig.last_ns;
    rig.last_ns = event->time_ns;
}

static void on_loss(void *owner, const struct ctf_loss *loss)
{
    char until[24] = "";
    if (loss->until_ns != UINT64_MAX)
        FORMAT(until, "%" PRIu64, loss->until_ns);
    TELL("%c:loss(%" PRIu64 "..%s events=%" PRIu64 " packets=%" PRIu64 ")", letter(owner), loss->since_ns, until,
         loss->events_discarded, loss->packets_lost);
}

static void on_damage(void *owner, uint64_t file_offset, const char *what)
{
    TELL("%c:damage(%" PRIu64 ": %s)", letter(owner), file_offset, what);
}

static void on_drained(void *owner)
{
    TELL("%c:drained", letter(owner));
}

static void on_watermark(void *context, uint64_t time_ns)
{
    (void)context;
    TELL("w%" PRIu64, time_ns);
}

static void stop_rig(void)
{
    if (rig.merge)
        ctf_merge_free(rig.merge);
    ctf_progress_clear(&rig.progress);
    ctf_trace_free(rig.trace);
    memset(&rig, 0, sizeof rig);
}

static void start_rig(size_t stream_count)
{
    static const struct ctf_sink sink = {
        .event = on_event, .loss = on_loss, .damage = on_damage, .drained = on_drained, .watermark = on_watermark
    };
    stop_rig();
    rig.trace = sample_trace(x86);
    rig.merge = ctf_merge_new(&sink, NULL, &rig.progress);
    for (size_t i = 0; i < stream_count; i++)
        rig.streams[i] = (struct stream){ ctf_merge_add(rig.merge, rig.trace, &rig.streams[i]), { .instance = i } };
}

/* The stream's next packet, which begins where the one before it ended. */
static struct ctf_packet *next_packet(struct stream *stream, uint64_t end_ns, const uint64_t *times, size_t count)
{
    struct sample samples[8];
    struct error error;
    for (size_t i = 0; i < count; i++)
        samples[i] = (struct sample){ .time_ns = times[i], .id = SHORT_ID, .name = "" };
    stream->next.end_ns = end_ns;
    struct ctf_packet *packet = write_packet(x86, stream->next, samples, count);
    assert_true(ctf_packet_parse(packet, rig.trace, &error));
    stream->next.sequence++;
    stream->next.begin_ns = end_ns;
    return packet;
}

static void push(struct stream *stream, uint64_t end_ns, const uint64_t *times, size_t count)
{
    ctf_merge_push(stream->merged, next_packet(stream, end_ns, times, count));
}

#define assert_run(expected_words, expected_blocker)                                                                   \
    do {                                                                                                               \
        assert_ptr_equal(ctf_merge_run(rig.merge), expected_blocker);                                                  \
        assert_string_equal(rig.told, expected_words);                                                                 \
        *rig.told = '\0';                                                                                              \
    } while (0)

TEST(events_come_in_time_order_as_far_as_every_stream_has_promised)
{
    start_rig(2);
    push(a, 50, TIMES(10, 30, 45));
    assert_run("", b);
    push(b, 35, TIMES(20, 21));
    assert_run("a10 b20 b21 a30 w35", b);
    ctf_merge_promise(b->merged, 60);
    assert_run("a45 w50", a);
    assert_int_equal(ctf_stream_queued_bytes(a->merged), 0);
}

TEST(a_promise_cannot_be_taken_back)
{
    start_rig(1);
    ctf_merge_promise(a->merged, 60);
    ctf_merge_promise(a->merged, 40);
    assert_run("w60", a);
}

TEST(an_excused_stream_holds_nobody_back_and_its_late_events_count)
{
    start_rig(2);
    ctf_merge_promise(b->merged, 5);
    push(a, 50, TIMES(10, 30));
    assert_run("w5", b);
    ctf_merge_excuse(b->merged);
    assert_run("a10 a30 w50", a);

    ctf_merge_promise(b->merged, 5); /* the frozen beacon of a stalled buffer */
    assert_true(ctf_stream_is_excused(b->merged));

    push(b, 70, TIMES(20, 60));
    push(a, 90, TIMES(55, 80));
    assert_run("b20(late) a55 b60 w70", b);
}

TEST(time_stands_still_when_every_stream_is_excused)
{
    start_rig(1);
    ctf_merge_excuse(a->merged);
    assert_run("", NULL);
}

TEST(a_released_stream_goes_ahead_without_moving_time)
{
    start_rig(2);
    push(a, 50, TIMES(10, 30));
    ctf_merge_release(a->merged);
    assert_run("a10 a30", b);
    assert_int_equal(ctf_merge_watermark(rig.merge), 0);
}

TEST(an_ended_stream_drains_first_and_time_stops_at_the_last_end)
{
    start_rig(2);
    push(a, 50, TIMES(10, 40));
    push(b, 30, TIMES(20));
    ctf_merge_end(a->merged);
    ctf_merge_end(b->merged);
    assert_run("a10 b20 b:drained a40 a:drained w50", NULL);
}

TEST(a_backlog_meets_the_watermark_at_each_step)
{
    start_rig(1);
    push(a, 25 * SECOND, TIMES(SECOND, 11 * SECOND, 12 * SECOND));
    assert_run("a1000000000 w10000000000 a11000000000 a12000000000 w20000000000 w25000000000", a);
}

TEST(an_event_from_a_shifted_clock_does_not_outstay_its_packet)
{
    start_rig(1);
    push(a, 50, TIMES(10, HOUR, 30));
    assert_run("a10 a50 a30 w50", a);
}

TEST(discards_are_counted_once_and_reported_at_both_edges)
{
    start_rig(1);
    push(a, 10, TIMES(5));
    a->next.events_discarded = 7;
    push(a, 20, TIMES(15));
    push(a, 30, TIMES(25));
    assert_run("a5 a:loss(10..10 events=0 packets=0) a15 a:loss(10..20 events=7 packets=0) a25 w30", a);
}

TEST(a_gap_in_the_sequence_is_lost_packets)
{
    start_rig(1);
    push(a, 10, TIMES(5));
    free(next_packet(a, 20, TIMES(15)));
    free(next_packet(a, 30, TIMES(25)));
    push(a, 40, TIMES(35));
    assert_run("a5 a:loss(10..10 events=0 packets=0) a:loss(10..30 events=0 packets=2) a35 w40", a);
}

TEST(the_start_of_a_gap_comes_before_what_other_streams_have_within_it)
{
    start_rig(2);
    push(a, 10, TIMES(5));
    push(b, 50, TIMES(15));
    assert_run("a5 w10", a);
    a->next.begin_ns = 20;
    a->next.events_discarded = 7;
    push(a, 30, TIMES(25));
    assert_run("a:loss(10..10 events=0 packets=0) b15 a:loss(10..20 events=0 packets=0) a25 "
               "a:loss(10..30 events=7 packets=0) w30",
               a);
}

TEST(a_packet_that_is_sent_again_is_passed_over)
{
    start_rig(1);
    struct packet_frame first = a->next;
    push(a, 10, TIMES(5));
    a->next = first;
    push(a, 10, TIMES(5));
    push(a, 20, TIMES(15));
    assert_run("a5 a15 w20", a);
}

TEST(damage_loses_the_rest_of_its_packet_only)
{
    start_rig(1);
    struct ctf_packet *packet = next_packet(a, 10, TIMES(3, 5));
    packet->file_offset = 4096;
    packet->data[84 + 49] = SHORT_ID + 1; /* the second event's id */
    ctf_merge_push(a->merged, packet);
    push(a, 20, TIMES(15));
    assert_run("a3 a:damage(4229: the metadata does not describe this event) a:loss(0..10 events=0 packets=1) a15 w20",
               a);
}

TEST(a_stream_that_ends_in_a_cut_packet_has_a_loss_with_no_end)
{
    start_rig(1);
    struct ctf_packet *packet = next_packet(a, 10, TIMES(3, 5));
    packet->size--;
    ctf_merge_push(a->merged, packet);
    ctf_merge_end(a->merged);
    assert_run("a3 a:damage(133: the packet is cut off) a:loss(0.. events=0 packets=1) a:drained w10", NULL);
}

TEST(any_order_of_arrival_gives_every_event_once_and_in_order)
{
    for (uint64_t round = 0; round < 20; round++) {
        uint64_t seed = round, written = 0;
        start_rig(STREAMS);
        for (int step = 0; step < 300; step++) {
            struct stream *stream = &rig.streams[random_below(&seed, STREAMS)];
            uint64_t times[8], now_ns = stream->next.begin_ns, count = random_below(&seed, COUNT_OF(times));
            for (size_t i = 0; i < count; i++)
                times[i] = now_ns += random_below(&seed, 4) * SECOND;
            if (count)
                push(stream, now_ns + random_below(&seed, 2), times, count);
            else
                ctf_merge_promise(stream->merged, stream->next.begin_ns += 5 * SECOND);
            written += count;
            if (random_below(&seed, 3) == 0)
                assert_non_null(ctf_merge_run(rig.merge));
        }
        for (size_t i = 0; i < STREAMS; i++)
            ctf_merge_end(rig.streams[i].merged);
        assert_null(ctf_merge_run(rig.merge));
        assert_int_equal(rig.events, written);
        assert_int_equal(rig.disordered_events, 0);
        assert_int_equal(rig.late_events, 0);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(events_come_in_time_order_as_far_as_every_stream_has_promised),
        cmocka_unit_test(a_promise_cannot_be_taken_back),
        cmocka_unit_test(an_excused_stream_holds_nobody_back_and_its_late_events_count),
        cmocka_unit_test(time_stands_still_when_every_stream_is_excused),
        cmocka_unit_test(a_released_stream_goes_ahead_without_moving_time),
        cmocka_unit_test(an_ended_stream_drains_first_and_time_stops_at_the_last_end),
        cmocka_unit_test(a_backlog_meets_the_watermark_at_each_step),
        cmocka_unit_test(an_event_from_a_shifted_clock_does_not_outstay_its_packet),
        cmocka_unit_test(discards_are_counted_once_and_reported_at_both_edges),
        cmocka_unit_test(a_gap_in_the_sequence_is_lost_packets),
        cmocka_unit_test(the_start_of_a_gap_comes_before_what_other_streams_have_within_it),
        cmocka_unit_test(a_packet_that_is_sent_again_is_passed_over),
        cmocka_unit_test(damage_loses_the_rest_of_its_packet_only),
        cmocka_unit_test(a_stream_that_ends_in_a_cut_packet_has_a_loss_with_no_end),
        cmocka_unit_test(any_order_of_arrival_gives_every_event_once_and_in_order),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
