#include "app/configuration.h"
#include "cli/command.h"

#include "alerts/notify/notifiers.h"
#include "alerts/rules/evidence.h"
#include "common/log.h"

static json_t *trial_alert(const char *severity)
{
    struct rule rule = { .name = "TestAlert", .unit = "count", .advice = "Nothing needs doing." };
    FORMAT(rule.severity, "%s", severity);
    json_t *alert = alert_new(&rule, &(struct verdict){ .state = RULE_FIRING }, clock_ns(CLOCK_REALTIME),
                              "This is a trial notification from clrwatch test-alert.");
    alert_set_own_host(alert);
    return alert;
}

static bool all_have_tried(const struct notifiers *notifiers)
{
    for (size_t i = 0; i < notifiers->count; i++)
        if (!notifiers->items[i]->sent && !notifiers->items[i]->failed)
            return false;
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
    struct alert_list list;
    struct notifiers notifiers;
    alert_list_init(&list);
    alert_list_set_base_url(&list, configuration->settings.external_url);
    notifiers_init(&notifiers, loop, &list);
    notifiers_configure(&notifiers, &configuration->settings, &configuration->targets);
    alert_list_take(&list, trial_alert(invocation_option(invocation, "severity") ?: "inform"));
    notifiers_release(&notifiers);
    while (!all_have_tried(&notifiers))
        ev_run(loop, EVRUN_ONCE);

    bool all_took_it = true;
    if (!notifiers.count)
        puts("No Alertmanager or webhook is configured.");
    for (size_t i = 0; i < notifiers.count; i++) {
        const struct notifier *notifier = notifiers.items[i];
        printf("%s %s: %s%s\n", target_kind_names[notifier->target.kind], notifier->target.name,
               notifier->sent ? "delivered" : "failed: ", notifier->sent ? "" : notifier_problem(notifier).text);
        all_took_it &= notifier->sent > 0;
    }
    notifiers_destroy(&notifiers);
    alert_list_destroy(&list);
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
