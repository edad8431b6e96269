/* The rules at their defaults, in simulated time. */
#include "simulation.h"
#include "unit.h"

#define RUN(duration_ns, ...) simulate(s, duration_ns, (struct behaviour){ __VA_ARGS__ })
#define IDLE(duration_ns) simulate(s, duration_ns, (struct behaviour){ 0 })
#define assert_state(rule, state) assert_string_equal(simulated_state(s, rule), state)

static const char *first_cause(struct simulation *s, const char *rule)
{
    return alert_main_cause(simulated_alert(s, rule));
}

TEST(a_storm_is_pending_then_fires_and_resolves)
{
    AUTO_SIMULATION struct simulation *s = simulation_new("");
    IDLE(2 * MINUTE);
    RUN(40 * SECOND, .collected_lambdas = 20);
    assert_state("JitStorm", "pending");
    RUN(10 * SECOND, .collected_lambdas = 20);
    assert_state("JitStorm", "firing");
    IDLE(110 * SECOND);
    assert_state("JitStorm", "firing");
    IDLE(10 * SECOND);
    assert_state("JitStorm", "resolved");
    assert_string_equal(first_cause(s, "JitStorm"), "expression");
}

TEST(the_tier_ups_that_a_storm_sets_off_do_not_delay_it)
{
    AUTO_SIMULATION struct simulation *s = simulation_new("");
    IDLE(2 * MINUTE);
    RUN(20 * SECOND, .collected_lambdas = 30, .first_compilations = 80);
    assert_state("JitStorm", "");
    RUN(30 * SECOND, .collected_lambdas = 30);
    assert_state("JitStorm", "firing");
}

TEST(a_few_slow_compilations_are_a_storm_too)
{
    AUTO_SIMULATION struct simulation *s = simulation_new("");
    IDLE(2 * MINUTE);
    RUN(MINUTE, .collected_lambdas = 2, .jit_ns = 30 * MILLISECOND);
    assert_state("JitStorm", "firing");
    assert_string_equal(simulated_alert(s, "JitStorm")->unit, "jit_seconds_per_second");
}

TEST(youth_a_low_rate_and_mostly_ordinary_work_each_excuse_it)
{
    AUTO_SIMULATION struct simulation *s = simulation_new("");
    RUN(2 * MINUTE, .collected_lambdas = 400);
    RUN(3 * MINUTE, .collected_lambdas = 19);
    RUN(3 * MINUTE, .collected_lambdas = 30, .first_compilations = 31);
    assert_int_equal(alert_list_counters(s->list).fired, 0);
}

TEST(a_rate_around_the_threshold_is_one_alert)
{
    AUTO_SIMULATION struct simulation *s = simulation_new("");
    uint64_t seed = 1;
    IDLE(2 * MINUTE);
    RUN(MINUTE, .collected_lambdas = 25);
    for (int i = 0; i < 100; i++) {
        RUN((1 + random_below(&seed, 9)) * 10 * SECOND, .collected_lambdas = (double)random_below(&seed, 20));
        RUN(10 * SECOND, .collected_lambdas = (double)(10 + random_below(&seed, 20)));
    }
    assert_state("JitStorm", "firing");
    assert_int_equal(alert_list_counters(s->list).fired, 1);
}

TEST(being_blind_resolves_nothing)
{
    AUTO_SIMULATION struct simulation *s = simulation_new("");
    IDLE(2 * MINUTE);
    RUN(4 * MINUTE, .collected_lambdas = 25, .exceptions = 150);
    RUN(HOUR, .is_unobserved = true);
    assert_state("JitStorm", "firing");
    assert_state("ExceptionStorm", "firing");
    assert_false(simulated_alert(s, "JitStorm")->is_complete);
    IDLE(4 * MINUTE);
    assert_state("JitStorm", "resolved");
    assert_state("ExceptionStorm", "resolved");
}

TEST(churn_fires_after_27_minutes_unless_a_storm_does)
{
    AUTO_SIMULATION struct simulation *s = simulation_new("");
    RUN(26 * MINUTE, .collected_lambdas = 2);
    assert_state("JitChurn", "pending");
    RUN(MINUTE, .collected_lambdas = 2);
    assert_state("JitChurn", "firing");
    IDLE(10 * MINUTE);
    assert_state("JitChurn", "resolved");
    IDLE(HOUR);
    RUN(40 * MINUTE, .collected_lambdas = 20);
    assert_state("JitStorm", "firing");
    assert_state("JitChurn", "resolved");
}

TEST(a_retained_trickle_is_a_leak)
{
    AUTO_SIMULATION struct simulation *s = simulation_new("");
    RUN(79 * MINUTE, .kept_lambdas = 0.5);
    assert_int_equal(alert_list_counters(s->list).fired, 0);
    RUN(MINUTE, .kept_lambdas = 0.5);
    assert_state("DynamicMethodLeak", "firing");
    assert_int_equal(alert_list_counters(s->list).fired, 1);
    assert_string_equal(first_cause(s, "DynamicMethodLeak"), "expression");
    assert_false(simulated_alert(s, "DynamicMethodLeak")->is_confirmed);
    IDLE(HOUR);
    assert_state("DynamicMethodLeak", "resolved");
}

TEST(a_collected_trickle_is_none)
{
    AUTO_SIMULATION struct simulation *s = simulation_new("");
    RUN(3 * HOUR, .collected_lambdas = 0.5);
    assert_null(simulated_alert(s, "DynamicMethodLeak"));
}

TEST(a_very_slow_leak_shows_within_a_day_and_a_half)
{
    AUTO_SIMULATION struct simulation *s = simulation_new("");
    RUN(23 * HOUR, .kept_lambdas = 0.03);
    assert_int_equal(alert_list_counters(s->list).fired, 0);
    RUN(3 * HOUR, .kept_lambdas = 0.03);
    assert_state("DynamicMethodLeak", "firing");
}

TEST(loss_starts_a_leaks_periods_again)
{
    AUTO_SIMULATION struct simulation *s = simulation_new("");
    RUN(70 * MINUTE, .assemblies = 0.1, .pause_ns = MILLISECOND);
    RUN(SECOND, .is_unobserved = true);
    RUN(69 * MINUTE, .assemblies = 0.1, .pause_ns = MILLISECOND);
    assert_int_equal(alert_list_counters(s->list).fired, 0);
    RUN(2 * MINUTE, .assemblies = 0.1, .pause_ns = MILLISECOND);
    assert_state("AssemblyLeak", "firing");
    assert_true(simulated_alert(s, "AssemblyLeak")->is_confirmed);
}

TEST(each_level_rule_fires_above_its_threshold_alone)
{
    static const struct {
        const char *rule;
        struct behaviour below, above;
    } cases[] = {
        { "SlowWarmup",
          { .first_compilations = 9, .jit_ns = 10 * MILLISECOND },
          { .first_compilations = 11, .jit_ns = 10 * MILLISECOND } },
        { "GcPressure", { .pause_ns = 190 * MILLISECOND }, { .pause_ns = 210 * MILLISECOND } },
        { "LongGcPause", { .pause_ns = 990 * MILLISECOND }, { .pause_ns = 1010 * MILLISECOND } },
        { "ExceptionStorm", { .exceptions = 99 }, { .exceptions = 101 } },
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        AUTO_SIMULATION struct simulation *s = simulation_new("");
        IDLE(10 * SECOND);
        simulate(s, 12 * MINUTE, cases[i].below);
        assert_state(cases[i].rule, "");
        simulate(s, 12 * MINUTE, cases[i].above);
        assert_state(cases[i].rule, "firing");
        IDLE(12 * MINUTE);
        assert_state(cases[i].rule, "resolved");
    }
}

TEST(the_first_variant_that_fits_the_name_applies)
{
    AUTO_SIMULATION struct simulation *s = simulation_new("[rule JitStorm for Billing]\nenabled = no\n"
                                                          "[rule JitStorm for sh*]\nthreshold = 100\n"
                                                          "[rule JitStorm for Shop]\nthreshold = 1\n"
                                                          "[rule JitStorm]\nmin_age = 0\nseverity = ticket\n");
    RUN(MINUTE, .collected_lambdas = 99);
    assert_state("JitStorm", "");
    RUN(MINUTE, .collected_lambdas = 100);
    assert_state("JitStorm", "firing");
    assert_string_equal(simulated_alert(s, "JitStorm")->severity, "ticket");
}

TEST(an_operators_rule_keeps_its_state_over_a_reload_and_ends_with_its_section)
{
    const char *own = "[rule Throws]\nfigure = exceptions.thrown\nwindow = 30s\nthreshold = 50\n";
    AUTO_FREE char *more = must_format("[rule Other]\nfigure = gc.induced\nthreshold = 1\n%s", own);
    AUTO_SIMULATION struct simulation *s = simulation_new(own);
    RUN(20 * SECOND, .exceptions = 2);
    assert_state("Throws", "");
    RUN(10 * SECOND, .exceptions = 2);
    assert_state("Throws", "firing");
    simulation_configure(s, more);
    RUN(MINUTE, .exceptions = 2);
    assert_int_equal(alert_list_counters(s->list).fired, 1);
    simulation_configure(s, "");
    RUN(10 * SECOND, .exceptions = 2);
    assert_string_equal(resolution_names[simulated_alert(s, "Throws")->resolution], "rule_disabled");
}

static struct simulation *simulation_with_heap_rule(enum figure figure)
{
    AUTO_FREE char *configuration =
        must_format("[rule Heap]\nfigure = %s\nwindow = 30s\nthreshold = 1000\n", figure_table[figure].path);
    return simulation_new(configuration);
}

static void measure_heap(struct simulation *s, size_t part, uint64_t bytes)
{
    struct clr_event event = { .kind = CLR_HEAP_STATS, .heap.size = { 24, 24, 24, 24, 24 } };
    event.heap.size[part] = bytes;
    simulate_event(s, event);
}

TEST(a_heap_size_holds_until_the_next_collection)
{
    for (size_t part = 0; part < HEAP_PARTS; part++) {
        AUTO_SIMULATION struct simulation *s = simulation_with_heap_rule(FIGURE_PEAK_GEN0 + part);
        IDLE(MINUTE);
        measure_heap(s, part, 5000);
        IDLE(3 * HOUR);
        assert_state("Heap", "firing");
        assert_true(simulated_alert(s, "Heap")->current_value == 5000);
        measure_heap(s, part, 0);
        IDLE(10 * MINUTE);
        assert_state("Heap", "resolved");
        assert_int_equal(alert_list_counters(s->list).fired, 1);
    }
}

TEST(a_rule_on_a_gauge_judges_its_latest_reading)
{
    AUTO_SIMULATION struct simulation *s = simulation_with_heap_rule(FIGURE_HEAP_GEN2);
    IDLE(MINUTE);
    measure_heap(s, 2, 9000);
    measure_heap(s, 2, 5000);
    IDLE(3 * HOUR);
    assert_state("Heap", "firing");
    measure_heap(s, 2, 0);
    IDLE(10 * MINUTE);
    assert_state("Heap", "resolved");
}

TEST(the_heap_of_a_process_that_was_met_late_is_unknown_until_a_collection)
{
    AUTO_SIMULATION struct simulation *s = simulation_with_heap_rule(FIGURE_PEAK_GEN2);
    IDLE(MINUTE);
    assert_int_equal(((const struct verdicts *)s->process->verdicts)->of[BUILT_IN_RULES].reading.reason, REASON_BELOW);
    s->process->identity.seen_from_start = false;
    IDLE(MINUTE);
    assert_int_equal(((const struct verdicts *)s->process->verdicts)->of[BUILT_IN_RULES].reading.reason,
                     REASON_NO_COLLECTION);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_storm_is_pending_then_fires_and_resolves),
        cmocka_unit_test(the_tier_ups_that_a_storm_sets_off_do_not_delay_it),
        cmocka_unit_test(a_few_slow_compilations_are_a_storm_too),
        cmocka_unit_test(youth_a_low_rate_and_mostly_ordinary_work_each_excuse_it),
        cmocka_unit_test(a_rate_around_the_threshold_is_one_alert),
        cmocka_unit_test(being_blind_resolves_nothing),
        cmocka_unit_test(churn_fires_after_27_minutes_unless_a_storm_does),
        cmocka_unit_test(a_retained_trickle_is_a_leak),
        cmocka_unit_test(a_collected_trickle_is_none),
        cmocka_unit_test(a_very_slow_leak_shows_within_a_day_and_a_half),
        cmocka_unit_test(loss_starts_a_leaks_periods_again),
        cmocka_unit_test(each_level_rule_fires_above_its_threshold_alone),
        cmocka_unit_test(the_first_variant_that_fits_the_name_applies),
        cmocka_unit_test(an_operators_rule_keeps_its_state_over_a_reload_and_ends_with_its_section),
        cmocka_unit_test(a_heap_size_holds_until_the_next_collection),
        cmocka_unit_test(a_rule_on_a_gauge_judges_its_latest_reading),
        cmocka_unit_test(the_heap_of_a_process_that_was_met_late_is_unknown_until_a_collection),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
