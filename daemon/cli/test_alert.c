#include "app/configuration.h"
#include "cli/command.h"

#include "alerts/notify/notifiers.h"
#include "alerts/rules/evidence.h"
#include "common/log.h"

static struct alert *trial_alert(const char *severity)
{
    struct rule rule = { .name = "TestAlert", .unit = "count", .advice = "Nothing needs doing." };
    FORMAT(rule.severity, "%s", severity);
    return alert_about_daemon(&rule, &(struct verdict){ .state = RULE_FIRING }, clock_ns(CLOCK_REALTIME),
                              "This is a trial notification from clrwatch test-alert.");
}

static bool all_have_tried(const struct notifiers *notifiers)
{
    for (size_t i = 0; i < notifiers_count(notifiers); i++) {
        struct notifier_status status = notifiers_status(notifiers, i);
        if (!status.sent && !status.failed)
            return false;
    }
    return true;
}

static int test_alert(struct invocation *invocation)
{
    struct error error;
    const char *path = configuration_or_default(invocation_option(invocation, "config"));
    AUTO_CONFIGURATION struct configuration *configuration = configuration_load(&invocation->flags, path, &error);
    if (!configuration || !targets_load(&configuration->targets, &configuration->settings, &error)) {
        log_error("%s", error.text);
        return EXIT_FAILURE;
    }
    for (size_t i = 0; i < configuration->targets.count; i++) /* the trial is for each, whatever it usually takes */
        *configuration->targets.items[i].severities = '\0';

    signal(SIGPIPE, SIG_IGN);
    struct ev_loop *loop = must(ev_loop_new(EVFLAG_NOENV));
    struct alert_list *list = alert_list_new();
    alert_list_set_base_url(list, configuration->settings.external_url);
    struct notifiers *notifiers = notifiers_new(loop, list);
    notifiers_configure(notifiers, &configuration->settings, &configuration->targets);
    alert_list_take(list, notice_of_alert(trial_alert(invocation_option(invocation, "severity") ?: "inform")));
    notifiers_release(notifiers);
    while (!all_have_tried(notifiers))
        ev_run(loop, EVRUN_ONCE);

    bool all_took_it = true;
    if (!notifiers_count(notifiers))
        puts("No Alertmanager or webhook is configured.");
    for (size_t i = 0; i < notifiers_count(notifiers); i++) {
        struct notifier_status status = notifiers_status(notifiers, i);
        printf("%s %s: %s%s\n", target_kind_names[status.kind], status.name,
               status.sent ? "delivered" : "failed: ", status.sent ? "" : status.problem.text);
        all_took_it &= status.sent > 0;
    }
    notifiers_free(notifiers);
    alert_list_free(list);
    ev_loop_destroy(loop);
    return finish_output() || !all_took_it ? EXIT_FAILURE : EXIT_SUCCESS;
}

const struct command command_test_alert = {
    .name = "test-alert",
    .operands = "",
    .summary = "Send a trial alert through each notifier.",
    .options = { { "config", "FILE", "Default: " DEFAULT_CONFIG_FILE "." },
                 { "severity", "WORD", "Its severity, to try a route. Default: inform." } },
    .run = test_alert,
};
