/* Whether compiling ends, and what an alert says of it: the JIT rules at their defaults, in simulated time. */
#include "simulation.h"
#include "unit.h"

#define RUN(duration_ns, ...) simulate(s, duration_ns, (struct behaviour){ __VA_ARGS__ })
#define IDLE(duration_ns) simulate(s, duration_ns, (struct behaviour){ 0 })
#define assert_state(rule, state) assert_string_equal(simulated_state(s, rule), state)
#define assert_cause(rule, cause) assert_string_equal(alert_main_cause(simulated_alert(s, rule)), cause)
#define assert_fired(count) assert_int_equal(alert_list_counters(s->list).fired, count)

static void assert_says(const char *text, const char *words)
{
    if (!strstr(text, words))
        fail_msg("\"%s\" lacks \"%s\"", text, words);
}

static struct simulation *old_process(void)
{
    struct simulation *s = simulation_new("");
    IDLE(10 * MINUTE);
    return s;
}

static void load_a_module_each_second(struct simulation *s, size_t seconds, uint32_t flags, double methods)
{
    uint64_t seed = 1;
    for (size_t i = 0; i < seconds; i++) {
        char path[] = "/jobs/........";
        for (char *letter = strchr(path, '.'); *letter; letter++)
            *letter = (char)('g' + random_below(&seed, 20));
        simulate_module(s, path, flags);
        RUN(SECOND, .first_compilations = methods);
    }
}

TEST(one_late_plug_in_is_no_storm)
{
    AUTO_SIMULATION struct simulation *s = old_process();
    simulate_module(s, "/app/One.dll", 0);
    simulate_module(s, "/app/Two.dll", 0);
    simulate_module(s, "Plugin", MODULE_DYNAMIC);
    RUN(150 * SECOND, .first_compilations = 30);
    IDLE(10 * MINUTE);
    assert_fired(0);
}

TEST(types_emitted_into_one_module_page)
{
    AUTO_SIMULATION struct simulation *s = simulation_new("");
    simulate_module(s, "Mappers", MODULE_DYNAMIC);
    RUN(4 * MINUTE, .first_compilations = 25);
    assert_state("JitStorm", "firing");
    assert_cause("JitStorm", "emitted_type");
    assert_fired(1);
    IDLE(2 * MINUTE);
    assert_state("JitStorm", "resolved");
}

TEST(endless_first_compilations_raise_one_alert_within_five_minutes)
{
    static const struct {
        struct behaviour behaviour;
        const char *rule, *cause;
    } cases[] = {
        { { .instantiations = 21 }, "JitStorm", "generic_instantiation" },
        { { .instantiations = 2.5 }, "EndlessJit", "generic_instantiation" },
        { { .first_compilations = 21 }, "EndlessJit", "ordinary_method" },
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        AUTO_SIMULATION struct simulation *s = old_process();
        simulate(s, 3 * MINUTE, cases[i].behaviour);
        assert_fired(0);
        simulate(s, MINUTE, cases[i].behaviour);
        assert_state(cases[i].rule, "firing");
        assert_cause(cases[i].rule, cases[i].cause);
        simulate(s, 10 * MINUTE, cases[i].behaviour);
        assert_fired(1);
        IDLE(6 * MINUTE);
        assert_state(cases[i].rule, "resolved");
    }
}

TEST(scripts_that_come_as_ever_new_files_are_endless)
{
    AUTO_SIMULATION struct simulation *s = old_process();
    load_a_module_each_second(s, 240, 0, 3);
    assert_state("EndlessJit", "firing");
    assert_cause("EndlessJit", "generated_assembly");
}

TEST(a_long_warm_up_raises_nothing)
{
    AUTO_SIMULATION struct simulation *s = simulation_new("");
    for (int minute = 1; minute <= 40; minute++)
        RUN(MINUTE, .first_compilations = 200.0 / (minute * minute) + 2,
            .instantiations = 300.0 / (minute * minute) + 1);
    assert_fired(0);
}

TEST(a_storm_in_bursts_is_one_page)
{
    AUTO_SIMULATION struct simulation *s = old_process();
    for (int minute = 1; minute <= 20; minute++) {
        RUN(20 * SECOND, .collected_lambdas = 150);
        IDLE(40 * SECOND);
        assert_fired(minute >= 4);
    }
    assert_state("JitStorm", "firing");
}

TEST(ordinary_work_excuses_a_storm_only_for_a_while)
{
    AUTO_SIMULATION struct simulation *s = old_process();
    RUN(4 * MINUTE, .collected_lambdas = 30, .instantiations = 60);
    assert_state("JitStorm", "firing");
    assert_says(simulated_alert(s, "JitStorm")->summary, "30 generated methods a second, mostly lambda_method#");
}

TEST(waiting_for_a_cpu_is_no_jit_work)
{
    AUTO_SIMULATION struct simulation *s = old_process();
    uint64_t seed = 5;
    for (int second = 0; second < 600; second++) {
        for (int i = 0; i < 9; i++)
            simulate_method(s, "lambda_method1", METHOD_DYNAMIC,
                            (1 + (random_below(&seed, 3) ? random_below(&seed, 60) : 0)) * MILLISECOND);
        IDLE(SECOND);
    }
    assert_true(s->process->tally.history.totals.of[FIGURE_UNBOUNDED_TIME] > 600 * 150 * MILLISECOND);
    assert_fired(0);
}

TEST(a_crash_loop_pages_once_and_outlasts_its_lives)
{
    AUTO_SIMULATION struct simulation *s = simulation_new("");
    for (int life = 1; life <= 6; life++) {
        RUN(110 * SECOND, .collected_lambdas = 100);
        simulation_restart(s);
        assert_fired(life >= 2);
    }
    assert_cause("JitStorm", "expression");
    assert_says(simulated_alert(s, "JitStorm")->summary, "the latest of 6 processes");
    IDLE(9 * MINUTE);
    assert_state("JitStorm", "firing");
    IDLE(MINUTE);
    assert_state("JitStorm", "resolved");
}

TEST(lives_whose_eager_start_ends_are_no_crash_loop)
{
    AUTO_SIMULATION struct simulation *s = simulation_new("");
    for (int life = 0; life < 10; life++) {
        RUN(80 * SECOND, .collected_lambdas = 100);
        IDLE(20 * SECOND);
        simulation_restart(s);
    }
    assert_fired(0);
}

static const struct exit killed = { .signal = 9 }, succeeded = { .has_code = true };

static void live_in_turn(struct simulation *s, const char *service, uint64_t minute, struct exit exit)
{
    simulate_exit(s, service, minute * MINUTE + SECOND, (minute + 1) * MINUTE, exit);
}

TEST(three_failed_lives_in_any_order_are_a_crash_loop_until_they_stop)
{
    AUTO_SIMULATION struct simulation *s = simulation_new("");
    live_in_turn(s, "till", 2, killed);
    live_in_turn(s, "till", 0, killed);
    live_in_turn(s, "other", 1, killed);
    assert_fired(0);
    live_in_turn(s, "till", 1, killed);
    live_in_turn(s, "till", 3, (struct exit){ .has_code = true, .code = 2 });
    assert_fired(1);
    assert_says(simulated_alert(s, "CrashLoop")->summary,
                "4 times in a row. The latest process, pid 0, exited with code 2");
    IDLE(13 * MINUTE);
    assert_state("CrashLoop", "firing");
    IDLE(2 * MINUTE);
    assert_state("CrashLoop", "resolved");
}

TEST(deploys_jobs_and_rare_crashes_are_no_crash_loop)
{
    AUTO_SIMULATION struct simulation *s = simulation_new("");
    for (uint64_t i = 0; i < 50; i++) {
        simulate_exit(s, "replicas that a deploy kills", i * SECOND, (i + 1) * MINUTE, killed);
        live_in_turn(s, "job", i, i % 3 ? killed : succeeded);
        live_in_turn(s, "stopped", i, (struct exit){ .signal = 15 });
        live_in_turn(s, "unknown", i, (struct exit){ 0 });
        live_in_turn(s, "rare", 11 * i, killed);
    }
    assert_fired(0);
}

TEST(many_replicas_that_crash_together_are_a_crash_loop)
{
    AUTO_SIMULATION struct simulation *s = simulation_new("");
    for (uint64_t round = 0; round < 3; round++) {
        assert_fired(0);
        for (int replica = 0; replica < 40; replica++)
            live_in_turn(s, "till", round, killed);
    }
    assert_fired(1);
}

TEST(a_pattern_matches_the_service_or_the_application)
{
    const char *const configurations[] = { "[rule CrashLoop for TI*]\nthreshold = 1",
                                           "[rule CrashLoop for shop]\nthreshold = 1" };
    for (size_t i = 0; i < COUNT_OF(configurations); i++) {
        AUTO_SIMULATION struct simulation *s = simulation_new(configurations[i]);
        live_in_turn(s, "till", 0, killed);
        assert_fired(1);
    }
}

TEST(mostly_is_said_only_of_more_than_half)
{
    AUTO_SIMULATION struct simulation *s = old_process();
    load_a_module_each_second(s, 60, MODULE_DYNAMIC, 30);
    const struct alert *alert = simulated_alert(s, "JitStorm");
    assert_says(alert->summary, "mostly of one cause (generated_assembly) under many names");
    assert_string_equal(alert->causes[0].family, "*");
    assert_int_equal(alert->causes[0].methods, 1800);
}

TEST(an_alert_on_time_leads_with_what_took_the_time)
{
    AUTO_SIMULATION struct simulation *s = old_process();
    for (int second = 0; second < 60; second++) {
        simulate_method(s, "Regex1_Scan", METHOD_DYNAMIC, 100 * MILLISECOND);
        RUN(SECOND, .collected_lambdas = 5, .jit_ns = 30 * MILLISECOND / 5);
    }
    assert_string_equal(simulated_alert(s, "JitStorm")->unit, "jit_seconds_per_second");
    assert_cause("JitStorm", "regex");
}

TEST(the_summary_of_a_firing_alert_is_current)
{
    AUTO_SIMULATION struct simulation *s = old_process();
    RUN(MINUTE, .collected_lambdas = 30);
    for (int second = 0; second < 60; second++) {
        for (int i = 0; i < 400; i++)
            simulate_method(s, "", METHOD_DYNAMIC, 0);
        IDLE(SECOND);
    }
    const struct alert *alert = simulated_alert(s, "JitStorm");
    assert_says(alert->summary, "400 generated methods a second, mostly (no name)");
    assert_says(alert->advice, "DynamicMethod");
    IDLE(30 * SECOND);
    assert_says(alert->summary, "(other_dynamic). It has since fallen below the threshold.");
    IDLE(2 * MINUTE);
    assert_null(strstr(alert->summary, "fallen"));
    assert_fired(1);
}

TEST(advice_names_the_libraries_that_are_loaded)
{
    AUTO_SIMULATION struct simulation *s = old_process();
    simulate_module(s, "/app/Mapster.dll", 0);
    RUN(MINUTE, .collected_lambdas = 30);
    assert_says(simulated_alert(s, "JitStorm")->advice, "TypeAdapterConfig");
    assert_null(strstr(simulated_alert(s, "JitStorm")->advice, "EF Core"));
}

TEST(evidence_without_causes_leaves_the_known_ones_and_their_advice)
{
    AUTO_UNREF struct alert *alert = alert_new();
    AUTO_UNREF struct alert *newer = alert_new();
    alert_add_cause(alert, CAUSE_EXPRESSION, "lambda_method#", "lambda_method7", 100, 0);
    alert_set_text(&alert->advice, "Cache the delegate.");
    alert_set_text(&newer->summary, "It goes on.");
    alert_renew_evidence(alert, newer);
    assert_string_equal(alert->summary, "It goes on.");
    assert_string_equal(alert_main_cause(alert), "expression");
    assert_string_equal(alert->advice, "Cache the delegate.");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(one_late_plug_in_is_no_storm),
        cmocka_unit_test(types_emitted_into_one_module_page),
        cmocka_unit_test(endless_first_compilations_raise_one_alert_within_five_minutes),
        cmocka_unit_test(scripts_that_come_as_ever_new_files_are_endless),
        cmocka_unit_test(a_long_warm_up_raises_nothing),
        cmocka_unit_test(a_storm_in_bursts_is_one_page),
        cmocka_unit_test(ordinary_work_excuses_a_storm_only_for_a_while),
        cmocka_unit_test(waiting_for_a_cpu_is_no_jit_work),
        cmocka_unit_test(a_crash_loop_pages_once_and_outlasts_its_lives),
        cmocka_unit_test(lives_whose_eager_start_ends_are_no_crash_loop),
        cmocka_unit_test(three_failed_lives_in_any_order_are_a_crash_loop_until_they_stop),
        cmocka_unit_test(deploys_jobs_and_rare_crashes_are_no_crash_loop),
        cmocka_unit_test(many_replicas_that_crash_together_are_a_crash_loop),
        cmocka_unit_test(a_pattern_matches_the_service_or_the_application),
        cmocka_unit_test(mostly_is_said_only_of_more_than_half),
        cmocka_unit_test(an_alert_on_time_leads_with_what_took_the_time),
        cmocka_unit_test(the_summary_of_a_firing_alert_is_current),
        cmocka_unit_test(evidence_without_causes_leaves_the_known_ones_and_their_advice),
        cmocka_unit_test(advice_names_the_libraries_that_are_loaded),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
