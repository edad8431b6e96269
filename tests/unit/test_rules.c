#include "simulation.h"

#define IDLE ((struct load){ 0 })
#define STORM ((struct load){ .dynamic = 30, .unloaded = 30 })
#define OLD (3 * MINUTE)

#define assert_state(simulation, rule, state) assert_string_equal(simulated_state(simulation, rule), state)

static const char *first_cause(const struct simulation *s, const char *rule, const char *field)
{
    return alert_text(json_array_get(json_object_get(simulated_alert(s, rule), "causes"), 0), field);
}

static void start_storm(struct simulation *s)
{
    simulate(s, OLD, IDLE);
    simulate(s, MINUTE, STORM);
    assert_state(s, "JitStorm", "firing");
}

TEST(a_storm_fires_within_a_minute_wherever_in_a_bucket_it_begins)
{
    for (uint64_t offset_ns = 0; offset_ns < HISTORY_BUCKET; offset_ns += SECOND) {
        SIMULATION(s, "");
        simulate(s, OLD + offset_ns, IDLE);
        simulate(s, 40 * SECOND, (struct load){ .dynamic = 20 });
        assert_state(s, "JitStorm", "pending");
        simulate(s, 20 * SECOND, (struct load){ .dynamic = 20 });
        assert_state(s, "JitStorm", "firing");
    }
}

TEST(a_storm_from_the_start_fires_once_the_process_is_old_enough)
{
    SIMULATION(s, "");
    simulate(s, 2 * MINUTE, STORM);
    assert_string_equal(simulated_reason(s, JIT_STORM), "too_young");
    simulate(s, 49 * SECOND, STORM);
    assert_int_equal(s->book.fired, 0);
    simulate(s, 11 * SECOND, STORM);
    assert_state(s, "JitStorm", "firing");
}

TEST(a_process_of_unknown_age_counts_as_old)
{
    SIMULATION(s, "");
    s->process->identity.started_ns = 0;
    simulate(s, MINUTE, STORM);
    assert_state(s, "JitStorm", "firing");
}

TEST(few_but_slow_compilations_are_a_storm)
{
    SIMULATION(s, "");
    simulate(s, OLD, IDLE);
    simulate(s, MINUTE, (struct load){ .dynamic = 2, .compile_ns = 40 * MILLISECOND });
    assert_state(s, "JitStorm", "firing");
    assert_string_equal(alert_text(simulated_alert(s, "JitStorm"), "unit"), "jit_seconds_per_second");
    assert_contains(alert_text(simulated_alert(s, "JitStorm"), "summary"), "80 ms of each second");
}

TEST(dynamic_methods_among_more_ordinary_ones_are_a_warm_up)
{
    SIMULATION(s, "");
    simulate(s, OLD, IDLE);
    simulate(s, 2 * MINUTE, (struct load){ .dynamic = 30, .ordinary = 31 });
    assert_state(s, "JitStorm", "");
    assert_string_equal(simulated_reason(s, JIT_STORM), "mostly_finite_work");
}

TEST(a_rate_that_swings_around_the_threshold_is_one_alert)
{
    SIMULATION(s, "");
    start_storm(s);
    for (int swing = 0; swing < 5; swing++) {
        simulate(s, 3 * MINUTE, (struct load){ .dynamic = 11, .unloaded = 11 });
        simulate(s, 100 * SECOND, IDLE);
        simulate(s, MINUTE, STORM);
    }
    assert_state(s, "JitStorm", "firing");
    simulate(s, 130 * SECOND, (struct load){ .dynamic = 9, .unloaded = 9 });
    assert_state(s, "JitStorm", "resolved");
    assert_string_equal(first_cause(s, "JitStorm", "cause"), "expression");
    assert_int_equal(s->book.fired, 1);
}

TEST(loss_lets_a_storm_fire_but_not_resolve)
{
    SIMULATION(s, "");
    simulate(s, OLD, IDLE);
    simulate(s, MINUTE, (struct load){ .dynamic = 30, .loses_events = true });
    simulate(s, HOUR, (struct load){ .loses_events = true });
    assert_state(s, "JitStorm", "firing");
    assert_string_equal(simulated_reason(s, JIT_STORM), "blind");
    assert_true(json_is_false(json_object_get(simulated_alert(s, "JitStorm"), "complete")));
    simulate(s, 130 * SECOND, IDLE);
    assert_state(s, "JitStorm", "resolved");
}

TEST(no_alert_resolves_while_its_events_are_not_recorded)
{
    SIMULATION(s, "");
    simulate(s, OLD, IDLE);
    simulate(s, OLD, (struct load){ .dynamic = 30, .exceptions = 200 });
    s->process->unwatched_ns = s->now_ns;
    simulate(s, HOUR, IDLE);
    s->process->unwatched_ns = s->process->coverage.enabled = 0;
    simulate(s, HOUR, IDLE);
    assert_state(s, "JitStorm", "firing");
    assert_state(s, "ExceptionStorm", "firing");
    assert_string_equal(simulated_reason(s, JIT_STORM), "not_measured");

    simulate_exit(s);
    assert_int_equal(json_object_size(s->book.current), 0);
    assert_string_equal(alert_text(simulated_alert(s, "JitStorm"), "resolution"), "process_exited");
}

TEST(churn_is_a_ticket_after_27_minutes_unless_it_is_a_storm)
{
    SIMULATION(s, "");
    simulate(s, 26 * MINUTE, (struct load){ .dynamic = 2, .unloaded = 2 });
    assert_state(s, "JitChurn", "pending");
    simulate(s, 2 * MINUTE, (struct load){ .dynamic = 2, .unloaded = 2 });
    assert_state(s, "JitChurn", "firing");
    simulate(s, 11 * MINUTE, IDLE);
    assert_state(s, "JitChurn", "resolved");

    simulate(s, HOUR, IDLE);
    simulate(s, 40 * MINUTE, STORM);
    assert_string_equal(simulated_reason(s, JIT_CHURN), "storm_is_firing");
    assert_int_equal(s->book.fired, 2);
}

TEST(a_retained_trickle_is_a_leak_and_nothing_else)
{
    SIMULATION(s, "");
    const struct load trickle = { .dynamic = 0.5, .collects = true };
    simulate(s, 79 * MINUTE, trickle);
    assert_state(s, "DynamicMethodLeak", "pending");
    simulate(s, 2 * MINUTE, trickle);
    assert_state(s, "DynamicMethodLeak", "firing");
    assert_int_equal(s->book.fired, 1);
    const json_t *alert = simulated_alert(s, "DynamicMethodLeak");
    assert_int_equal(json_number_value(json_object_get(alert, "value")), 1800);
    assert_true(json_is_true(json_object_get(alert, "confirmed")));

    simulate(s, HOUR, IDLE);
    assert_state(s, "DynamicMethodLeak", "resolved");
}

TEST(a_leak_names_what_leaks_and_not_what_start_up_compiled)
{
    SIMULATION(s, "");
    simulate(s, 10 * SECOND, (struct load){ .dynamic = 1000 });
    simulate(s, 90 * MINUTE, (struct load){ .dynamic = 0.5, .name = "InvokeStub_Order.Get" });
    assert_string_equal(first_cause(s, "DynamicMethodLeak", "cause"), "reflection_invoke");
    assert_true(json_is_false(json_object_get(simulated_alert(s, "DynamicMethodLeak"), "confirmed")));
}

TEST(a_trickle_that_is_collected_now_and_then_is_no_leak)
{
    SIMULATION(s, "");
    for (int round = 0; round < 12; round++) {
        simulate(s, 25 * MINUTE, (struct load){ .dynamic = 0.9 });
        simulate(s, SECOND, (struct load){ .unloaded = 1350, .collects = true });
    }
    assert_int_equal(s->book.fired, 0);
}

TEST(a_leak_too_slow_for_an_hour_shows_in_a_day)
{
    SIMULATION(s, "");
    simulate(s, 25 * HOUR, (struct load){ .dynamic = 0.03 });
    assert_int_equal(s->book.fired, 0);
    simulate(s, 20 * MINUTE, (struct load){ .dynamic = 0.03 });
    assert_state(s, "DynamicMethodLeak", "firing");
    assert_int_equal(json_number_value(json_object_get(simulated_alert(s, "DynamicMethodLeak"), "threshold")), 2000);
}

TEST(loss_restarts_the_periods_of_a_leak)
{
    SIMULATION(s, "");
    simulate(s, 75 * MINUTE, (struct load){ .dynamic = 0.5 });
    simulate(s, SECOND, (struct load){ .loses_events = true });
    simulate(s, 65 * MINUTE, (struct load){ .dynamic = 0.5 });
    assert_int_equal(s->book.fired, 0);
    simulate(s, 10 * MINUTE, (struct load){ .dynamic = 0.5 });
    assert_state(s, "DynamicMethodLeak", "firing");
}

TEST(a_trickle_of_serializers_is_an_assembly_leak)
{
    SIMULATION(s, "");
    simulate(s, 81 * MINUTE, (struct load){ .assemblies = 0.05, .dynamic = 0.5, .unloaded = 0.5 });
    assert_state(s, "AssemblyLeak", "firing");
    assert_string_equal(first_cause(s, "AssemblyLeak", "cause"), "xml_serializer");
    assert_int_equal(s->book.fired, 1);
}

TEST(each_level_rule_fires_above_its_default_and_not_below)
{
    static const struct {
        const char *rule, *summary;
        struct load below, above;
        uint64_t within_ns;
    } cases[] = {
        { "SlowWarmup",
          "150 ms of each second",
          { .ordinary = 9, .compile_ns = 10 * MILLISECOND },
          { .ordinary = 15, .compile_ns = 10 * MILLISECOND },
          11 * MINUTE },
        { "GcPressure",
          "30 % of the time",
          { .pause_ns = 190 * MILLISECOND },
          { .pause_ns = 300 * MILLISECOND },
          3 * MINUTE },
        { "LongGcPause",
          "1.001 s",
          { .pause_ns = 190 * MILLISECOND },
          { .pause_ns = 1001 * MILLISECOND },
          10 * SECOND },
        { "ExceptionStorm", "TimeoutException", { .exceptions = 99 }, { .exceptions = 150 }, 2 * MINUTE },
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        SIMULATION(s, "");
        simulate(s, 12 * MINUTE, cases[i].below);
        assert_int_equal(s->book.fired, 0);
        simulate(s, cases[i].within_ns, cases[i].above);
        assert_state(s, cases[i].rule, "firing");
        assert_contains(alert_text(simulated_alert(s, cases[i].rule), "summary"), cases[i].summary);
        simulate(s, 12 * MINUTE, IDLE);
        assert_state(s, cases[i].rule, "resolved");
        assert_int_equal(s->book.fired, 1);
    }
}

TEST(a_reload_keeps_an_alert_unless_its_rule_goes)
{
    SIMULATION(s,
               "[rule First]\nfigure = jit.methods\nthreshold = 1\n[rule Second]\nfigure = jit.methods\nthreshold = 2");
    start_storm(s);
    simulation_reload(s, "[rule Second]\nfigure = jit.methods\nthreshold = 3\n[rule JitStorm for sh*]\nenabled = no");
    simulate(s, HISTORY_BUCKET, STORM);
    assert_string_equal(alert_text(simulated_alert(s, "First"), "resolution"), "rule_disabled");
    assert_string_equal(alert_text(simulated_alert(s, "JitStorm"), "resolution"), "rule_disabled");
    assert_state(s, "Second", "firing");
    assert_int_equal(s->book.fired, 3);
}

TEST(names_that_never_repeat_are_the_first_cause_together)
{
    SIMULATION(s, "");
    uint64_t seed = 1;
    simulate(s, OLD, IDLE);
    for (int second = 0; second < 60; second++) {
        for (int i = 0; i < 100; i++) {
            char name[12] = "";
            for (size_t at = 0; at < sizeof name - 1; at++)
                name[at] = (char)('g' + random_below(&seed, 20));
            simulate_method(s, name, METHOD_DYNAMIC, 0);
        }
        simulate(s, SECOND, (struct load){ .dynamic = 10 });
    }
    assert_string_equal(first_cause(s, "JitStorm", "cause"), "other_dynamic");
    assert_string_equal(first_cause(s, "JitStorm", "family"), "*");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_storm_fires_within_a_minute_wherever_in_a_bucket_it_begins),
        cmocka_unit_test(a_storm_from_the_start_fires_once_the_process_is_old_enough),
        cmocka_unit_test(a_process_of_unknown_age_counts_as_old),
        cmocka_unit_test(few_but_slow_compilations_are_a_storm),
        cmocka_unit_test(dynamic_methods_among_more_ordinary_ones_are_a_warm_up),
        cmocka_unit_test(a_rate_that_swings_around_the_threshold_is_one_alert),
        cmocka_unit_test(loss_lets_a_storm_fire_but_not_resolve),
        cmocka_unit_test(no_alert_resolves_while_its_events_are_not_recorded),
        cmocka_unit_test(churn_is_a_ticket_after_27_minutes_unless_it_is_a_storm),
        cmocka_unit_test(a_retained_trickle_is_a_leak_and_nothing_else),
        cmocka_unit_test(a_leak_names_what_leaks_and_not_what_start_up_compiled),
        cmocka_unit_test(a_trickle_that_is_collected_now_and_then_is_no_leak),
        cmocka_unit_test(a_leak_too_slow_for_an_hour_shows_in_a_day),
        cmocka_unit_test(loss_restarts_the_periods_of_a_leak),
        cmocka_unit_test(a_trickle_of_serializers_is_an_assembly_leak),
        cmocka_unit_test(each_level_rule_fires_above_its_default_and_not_below),
        cmocka_unit_test(a_reload_keeps_an_alert_unless_its_rule_goes),
        cmocka_unit_test(names_that_never_repeat_are_the_first_cause_together),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
