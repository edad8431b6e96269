#include "cli/configuration.h"

#include "common/shared.h"
#include "http/server.h"

void configuration_free_at(struct configuration **configuration)
{
    if (!*configuration)
        return;
    shared_unref((*configuration)->policy);
    targets_clear(&(*configuration)->targets);
    free(*configuration);
    *configuration = NULL;
}

struct configuration *configuration_load(const struct invocation *invocation, const char *path, struct error *error)
{
    CLEANUP(ini_clear) struct ini ini = { 0 };
    struct configuration *configuration = must_zalloc(sizeof *configuration);
    settings_init(&configuration->settings);
    if ((path && !ini_read(&ini, path, error)) || !ini_apply_settings(&ini, &configuration->settings, error) ||
        !(configuration->policy = policy_new(&ini, error)))
        configuration_free_at(&configuration);
    else
        invocation_apply_flags(invocation, &configuration->settings);
    return configuration;
}

struct configuration *configuration_load_for_daemon(const struct invocation *invocation, const char *path,
                                                    struct error *error)
{
    struct configuration *configuration = configuration_load(invocation, path, error);
    if (configuration && (!targets_load(&configuration->targets, &configuration->settings, error) ||
                          !server_check(&configuration->settings, error)))
        configuration_free_at(&configuration);
    return configuration;
}

const char *configuration_or_default(const char *path)
{
    return path ?: access(DEFAULT_CONFIG_FILE, F_OK) == 0 ? DEFAULT_CONFIG_FILE : NULL;
}
