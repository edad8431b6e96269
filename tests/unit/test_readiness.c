#include "unit.h"

#include "analysis/readiness.h"
#include "common/clock.h"

TEST(without_a_session_of_ours_the_reader_decides)
{
    struct ingest_status ingest = { .not_ready = "starting" };
    assert_false(readiness_of(&ingest).is_ready);
    ingest.not_ready = NULL;
    assert_true(readiness_of(&ingest).is_ready);
}

TEST(each_problem_shows_once_those_before_it_are_mended)
{
    struct control_status control = { .problem = { "no session daemon" }, .progress_ns = SECOND };
    struct ingest_status ingest = { .taken_ns = 60 * SECOND, .not_ready = "no relay", .control = &control };
    assert_contains(readiness_of(&ingest).problem.text, "does not return");
    control.progress_ns = ingest.taken_ns + 1;
    assert_string_equal(readiness_of(&ingest).problem.text, "no session daemon");
    control.problem = (struct error){ "" };
    assert_string_equal(readiness_of(&ingest).problem.text, "no relay");
    ingest.not_ready = NULL;
    assert_contains(readiness_of(&ingest).problem.text, "being set up");
    control.is_recording = true;
    assert_true(readiness_of(&ingest).is_ready);
    assert_string_equal(readiness_of(&ingest).problem.text, "");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(without_a_session_of_ours_the_reader_decides),
        cmocka_unit_test(each_problem_shows_once_those_before_it_are_mended),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
