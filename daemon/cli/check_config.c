#include "app/configuration.h"
#include "cli/command.h"

#include "common/log.h"
#include "common/text.h"

#include <errno.h>
#include <libgen.h>

/* Permissions are not judged, since the daemon may run as another user. */
static bool check_folders(const struct settings *settings, struct error *error)
{
    AUTO_FREE char *relay = must_format("%s/", settings->relay_folder);
    AUTO_FREE char *state = must_format("%s/", settings->state_folder);
    if (access(relay, F_OK) < 0 && errno == ENOTDIR)
        return fail(error, "cannot use the relay folder %s: %m", settings->relay_folder);
    if (access(state, F_OK) < 0 && errno == ENOTDIR)
        return fail(error, "cannot use the state folder %s: %m", settings->state_folder);
    const char *parent = dirname(state);
    if (access(parent, F_OK) < 0 && errno == ENOENT)
        return fail(error, "cannot use the state folder %s: %s does not exist", settings->state_folder, parent);
    return true;
}

static int check_config(struct invocation *invocation)
{
    struct error error;
    const char *path = invocation->operands[0] ?: DEFAULT_CONFIG_FILE;
    AUTO_CONFIGURATION struct configuration *configuration =
        configuration_load_for_daemon(&invocation->flags, path, &error);
    if (!configuration || !check_folders(&configuration->settings, &error)) {
        log_error("%s", error.text);
        return EXIT_FAILURE;
    }
    const struct policy *policy = configuration->policy;
    size_t enabled = 0;
    for (size_t i = 0; i < policy->rule_count; i++)
        enabled += policy->rules[i].is_enabled;
    AUTO_FREE char *name = text_printable(path);
    printf("%s is valid. Rules enabled: %zu. Variants of them: %zu. Receivers of alerts: %zu.\n", name, enabled,
           policy->variant_count, configuration->targets.count);
    return finish_output();
}

const struct command command_check_config = {
    .name = "check-config",
    .operands = "[FILE]",
    .summary = "Check a configuration file (" DEFAULT_CONFIG_FILE ") and the files that it names.",
    .max_operands = 1,
    .run = check_config,
};
