/* The thread pool's figures, and the rules about threads that wait, at their defaults and in simulated time. */
#include "clr/watch_needs.h"
#include "simulation.h"
#include "unit.h"

#define IDLE(duration_ns) simulate(s, duration_ns, (struct behaviour){ 0 })
#define assert_state(rule, state) assert_string_equal(simulated_state(s, rule), state)

enum { CLIMBING = 3, STARVATION = 6, BLOCKING = 8 };

static struct simulation *watched_simulation(void)
{
    struct simulation *s = simulation_new("");
    s->process->coverage.watch = (struct watch_coverage){ .kinds = SUPPLEMENT_KINDS, .since_ns = s->now_ns };
    return s;
}

static void tell(struct simulation *s, struct clr_event event)
{
    event.time_ns = s->now_ns;
    supplement_apply(s->process, &event);
}

static void set_goal(struct simulation *s, uint32_t goal, uint32_t reason)
{
    tell(s, (struct clr_event){ .kind = CLR_POOL_ADJUSTED, .pool = { .workers = goal, .reason = reason } });
}

static void start_worker(struct simulation *s)
{
    tell(s, (struct clr_event){ .kind = CLR_POOL_WORKER_STARTED, .pool.workers = s->process->thread_pool.workers + 1 });
}

static void grow_for(struct simulation *s, uint64_t seconds, uint32_t reason)
{
    for (uint64_t i = 0; i < seconds; i++) {
        set_goal(s, s->process->thread_pool.workers + 1, reason);
        start_worker(s);
        IDLE(SECOND);
    }
}

static void wait_for_locks(struct simulation *s, uint64_t seconds, uint64_t each_second_ns)
{
    for (uint64_t i = 0; i < seconds; i++) {
        tell(s, (struct clr_event){ .kind = CLR_CONTENTION, .contention.duration_ns = each_second_ns });
        IDLE(SECOND);
    }
}

static uint64_t total(const struct simulation *s, enum figure figure)
{
    return figure_amount(&s->process->tally.history.totals, figure);
}

TEST(a_pool_that_keeps_growing_fires_whatever_its_reason)
{
    const uint32_t reasons[] = { CLIMBING, STARVATION, BLOCKING };
    for (size_t i = 0; i < COUNT_OF(reasons); i++) {
        AUTO_SIMULATION struct simulation *s = watched_simulation();
        grow_for(s, 130, reasons[i]);
        assert_int_equal(total(s, FIGURE_POOL_GROWTH), 130);
        assert_int_equal(total(s, FIGURE_POOL_BLOCKED), reasons[i] == BLOCKING ? 130 : 0);
        assert_state("ThreadPoolStarvation", "firing");
        assert_contains(simulated_alert(s, "ThreadPoolStarvation")->summary, "grow 60 times a minute");
        IDLE(4 * MINUTE);
        assert_state("ThreadPoolStarvation", "resolved");
    }
}

TEST(trials_of_a_pool_whose_workers_wait_for_a_cpu_are_no_growth)
{
    const uint32_t reasons[] = { CLIMBING, STARVATION, BLOCKING };
    for (size_t i = 0; i < COUNT_OF(reasons); i++) {
        AUTO_SIMULATION struct simulation *s = watched_simulation();
        struct usage_sample *sample = must_zalloc(sizeof *sample);
        *sample = (struct usage_sample){ .from_ns = s->now_ns, .to_ns = s->now_ns + SECOND };
        usage_set(sample, FIGURE_CPU_WAIT, 100 * SECOND);
        usage_add(s->process, sample);
        grow_for(s, 130, reasons[i]);
        assert_state("ThreadPoolStarvation", reasons[i] == CLIMBING ? "" : "firing");
    }
}

TEST(a_burst_at_the_start_does_not_fire)
{
    AUTO_SIMULATION struct simulation *s = watched_simulation();
    grow_for(s, 30, BLOCKING);
    IDLE(5 * MINUTE);
    assert_state("ThreadPoolStarvation", "");
}

TEST(a_goal_that_the_workers_never_reach_is_no_growth)
{
    AUTO_SIMULATION struct simulation *s = watched_simulation();
    for (int i = 0; i < 40; i++) {
        set_goal(s, 65, BLOCKING);
        start_worker(s);
        set_goal(s, 64, BLOCKING);
    }
    assert_int_equal(total(s, FIGURE_POOL_STARTED), 40);
    assert_int_equal(total(s, FIGURE_POOL_GROWTH) + total(s, FIGURE_POOL_BLOCKED), 0);
}

TEST(a_convoy_fires_and_neither_short_waits_nor_one_long_one_do)
{
    AUTO_SIMULATION struct simulation *s = watched_simulation();
    wait_for_locks(s, 300, SECOND / 2);
    wait_for_locks(s, 1, 30 * MINUTE);
    IDLE(5 * MINUTE);
    assert_state("LockContention", "");
    wait_for_locks(s, 130, 7 * SECOND);
    assert_state("LockContention", "firing");
    assert_contains(simulated_alert(s, "LockContention")->summary, "7.0 threads waiting");
}

TEST(an_alert_outlasts_a_break_in_the_watch_but_not_its_end)
{
    AUTO_SIMULATION struct simulation *s = watched_simulation();
    grow_for(s, 130, STARVATION);
    s->process->coverage.watch.until_ns = s->now_ns;
    IDLE(4 * MINUTE);
    assert_state("ThreadPoolStarvation", "firing");
    IDLE(2 * MINUTE);
    assert_state("ThreadPoolStarvation", "resolved");
    assert_int_equal(simulated_alert(s, "ThreadPoolStarvation")->resolution, RESOLUTION_RULE_DISABLED);
    const struct verdicts *verdicts = s->process->verdicts;
    assert_int_equal(verdicts->of[POOL_STARVATION].reading.reason, REASON_NOT_WATCHED);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_pool_that_keeps_growing_fires_whatever_its_reason),
        cmocka_unit_test(trials_of_a_pool_whose_workers_wait_for_a_cpu_are_no_growth),
        cmocka_unit_test(a_burst_at_the_start_does_not_fire),
        cmocka_unit_test(a_goal_that_the_workers_never_reach_is_no_growth),
        cmocka_unit_test(a_convoy_fires_and_neither_short_waits_nor_one_long_one_do),
        cmocka_unit_test(an_alert_outlasts_a_break_in_the_watch_but_not_its_end),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
