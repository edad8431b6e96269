#include "unit.h"

#include "common/clock.h"
#include "lttng/live/stream_pace.h"

#define PATIENCE (4 * SECOND)
#define WATERMARK 77

/* The stream last moves at one second, and answers "nothing now" at each later one. */
static struct stream_pace standing_still_until(uint64_t end_ns, bool others_move)
{
    struct stream_pace pace = { 0 };
    pace_note_move(&pace, SECOND);
    for (uint64_t now_ns = 2 * SECOND; now_ns <= end_ns; now_ns += SECOND) {
        pace_note_quiet(&pace, now_ns);
        assert_int_equal(pace_note_standstill(&pace, now_ns, PATIENCE), now_ns > SECOND + PATIENCE);
        pace_judge_stall(&pace, others_move, WATERMARK);
    }
    return pace;
}

TEST(a_stream_is_excused_well_before_it_is_called_stalled)
{
    struct stream_pace pace = standing_still_until(5 * SECOND, true);
    assert_false(pace_may_be_stalled(&pace));
    pace = standing_still_until(9 * SECOND, true);
    assert_true(pace_may_be_stalled(&pace) && !pace_is_stalled(&pace));
    pace = standing_still_until(10 * SECOND, true);
    assert_true(pace_is_stalled(&pace));
    assert_int_equal(pace_stalled_since_ns(&pace), WATERMARK);
}

TEST(a_beacon_ends_a_stall_of_all_but_only_events_end_a_stall_of_one)
{
    for (int is_alone = 0; is_alone <= 1; is_alone++) {
        struct stream_pace pace = standing_still_until(10 * SECOND, is_alone);
        pace_note_move(&pace, 11 * SECOND);
        pace_judge_stall(&pace, true, WATERMARK);
        assert_int_equal(pace_is_stalled(&pace), is_alone);
        pace_note_events(&pace);
        assert_false(pace_may_be_stalled(&pace));
    }
}

TEST(a_queue_is_overdue_only_behind_streams_that_are_up_to_date)
{
    struct stream_pace pace = { 0 };
    assert_false(pace_note_queue(&pace, 100, true, SECOND, PATIENCE));
    assert_false(pace_note_queue(&pace, 100, false, 20 * SECOND, PATIENCE));
    assert_false(pace_note_queue(&pace, 50, true, 40 * SECOND, PATIENCE));
    assert_true(pace_note_queue(&pace, 60, true, 49 * SECOND, PATIENCE));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_stream_is_excused_well_before_it_is_called_stalled),
        cmocka_unit_test(a_beacon_ends_a_stall_of_all_but_only_events_end_a_stall_of_one),
        cmocka_unit_test(a_queue_is_overdue_only_behind_streams_that_are_up_to_date),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
