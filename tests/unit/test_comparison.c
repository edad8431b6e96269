/* The verdicts of a comparison, for made-up lives. */
#include "analysis/comparison.h"
#include "common/clock.h"
#include "common/text.h"
#include "unit.h"

#define ROWS 40

static const struct criteria usual = { .threshold = 0.25, .time_threshold = -1 };

struct run {
    struct life_row rows[ROWS];
    struct life life;
};

/* Compiles 6,000 methods within the first rows, and then some generated ones in each. */
static void make_run(struct run *run, size_t startup_rows, uint64_t generated)
{
    *run = (struct run){ .life = { .rows = run->rows,
                                   .row_count = ROWS,
                                   .rows_hold_start = true,
                                   .watched_ns = 10 * SECOND * ROWS,
                                   .knows_causes = true,
                                   .is_complete = true,
                                   .is_seen_from_start = true } };
    run->life.causes[CAUSE_REGEX].methods = generated * ROWS;
    for (size_t i = 0; i < ROWS; i++) {
        struct life_row *row = &run->rows[i];
        *row = (struct life_row){ .span_ns = 10 * SECOND, .is_complete = true };
        memset(row->is_measured, true, sizeof row->is_measured);
        row->figures.of[FIGURE_CLASS_FIRST] = i < startup_rows ? 6000 / startup_rows : 0;
        row->figures.of[FIGURE_UNBOUNDED] = generated;
        row->figures.of[FIGURE_JIT_METHODS] = row->figures.of[FIGURE_CLASS_FIRST] + generated;
        row->figures.of[FIGURE_JIT_TIME] = i < startup_rows ? 5 * SECOND : 0;
        row->figures.of[FIGURE_ALLOCATED] = 50 * MIB;
    }
}

static enum outcome judge(const struct run *a, const struct run *b, const struct criteria *criteria)
{
    struct phases sides[SIDES] = { 0 };
    phases_add(&sides[SIDE_A], &a->life);
    phases_add(&sides[SIDE_B], &b->life);
    return comparison_of(sides, criteria).outcome;
}

TEST(a_slow_machine_changes_only_times)
{
    struct run fast, slow;
    make_run(&fast, 2, 0);
    make_run(&slow, 20, 0);
    assert_int_equal(judge(&fast, &slow, &usual), OUTCOME_SAME);
    assert_int_equal(judge(&fast, &slow, &(struct criteria){ .threshold = 0.25, .time_threshold = 1 }), OUTCOME_WORSE);
}

TEST(a_figure_may_grow_up_to_the_threshold)
{
    struct run a, b;
    make_run(&a, 2, 1000);
    make_run(&b, 2, 1240);
    assert_int_equal(judge(&a, &b, &usual), OUTCOME_SAME);
    make_run(&b, 2, 1260);
    assert_int_equal(judge(&a, &b, &usual), OUTCOME_WORSE);
    assert_int_equal(judge(&b, &a, &usual), OUTCOME_BETTER);
}

TEST(replicas_give_their_mean)
{
    struct run run;
    struct phases sides[SIDES] = { 0 };
    make_run(&run, 2, 300);
    phases_add(&sides[SIDE_A], &run.life);
    for (size_t i = 0; i < 20; i++)
        phases_add(&sides[SIDE_B], &run.life);
    assert_int_equal(comparison_of(sides, &usual).outcome, OUTCOME_SAME);
}

enum harm { LOSS, HOLD, LATE_SIGHT, CUT_SHORT, EARLY_EXIT, SILENCE, HARM_COUNT };

static void do_harm(struct run *run, enum harm harm, size_t row)
{
    if (harm == LOSS)
        run->rows[row].is_complete = run->life.is_complete = false;
    else if (harm == HOLD)
        run->rows[ROWS - 1 - row / 2].is_measured[FIGURE_ALLOCATED] = false;
    else if (harm == LATE_SIGHT)
        run->life.rows_hold_start = run->life.is_seen_from_start = false;
    else if (harm == SILENCE)
        run->life.silence_ns = run->life.watched_ns;
    else
        run->life.row_count = 1 + row % 3;
    run->life.has_ended_cleanly = harm == EARLY_EXIT;
}

TEST(what_is_missing_on_one_side_never_passes)
{
    for (enum harm harm = 0; harm < HARM_COUNT; harm++)
        for (size_t row = 0; row < ROWS; row++) {
            struct run storm, mended;
            make_run(&storm, 2, 300);
            make_run(&mended, 2, 0);
            storm.life.has_ended_cleanly = true;
            assert_int_equal(judge(&storm, &mended, &usual), OUTCOME_BETTER);
            do_harm(&mended, harm, row);
            assert_int_equal(judge(&storm, &mended, &usual), OUTCOME_UNKNOWN);

            make_run(&mended, 2, 0);
            do_harm(&storm, harm, row);
            assert_in_range(judge(&storm, &mended, &usual), OUTCOME_UNKNOWN, OUTCOME_WORSE);
        }
}

TEST(a_lower_bound_can_prove_that_b_is_worse)
{
    struct run calm, storm;
    make_run(&calm, 2, 0);
    make_run(&storm, 2, 300);
    do_harm(&storm, LOSS, 20);
    assert_int_equal(judge(&calm, &storm, &usual), OUTCOME_WORSE);
}

TEST(what_neither_measures_fails_only_if_it_is_asked_for)
{
    struct run run;
    make_run(&run, 2, 0);
    do_harm(&run, HOLD, 0);
    assert_int_equal(judge(&run, &run, &usual), OUTCOME_SAME);
    assert_int_equal(judge(&run, &run, &(struct criteria){ 0.25, -1, "steady.gc" }), OUTCOME_UNKNOWN);
    assert_int_equal(judge(&run, &run, &(struct criteria){ 0.25, -1, "life" }), OUTCOME_UNKNOWN);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_slow_machine_changes_only_times),
        cmocka_unit_test(a_figure_may_grow_up_to_the_threshold),
        cmocka_unit_test(replicas_give_their_mean),
        cmocka_unit_test(what_is_missing_on_one_side_never_passes),
        cmocka_unit_test(a_lower_bound_can_prove_that_b_is_worse),
        cmocka_unit_test(what_neither_measures_fails_only_if_it_is_asked_for),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
