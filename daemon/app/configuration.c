#include "app/configuration.h"

#include "alerts/notify/messages.h"
#include "common/log.h"
#include "common/shared.h"
#include "http/server.h"

#include <inttypes.h>

void configuration_free_at(struct configuration **configuration)
{
    if (!*configuration)
        return;
    shared_unref((*configuration)->policy);
    targets_clear(&(*configuration)->targets);
    free(*configuration);
    *configuration = NULL;
}

static bool check_labels(const struct ini *ini, const struct settings *settings, struct error *error)
{
    const char *label = label_that_clashes(settings->alert_labels);
    return !label || ini_fail(ini, ini_line_of(ini, "alerts", "labels"), error,
                              "labels: clrwatch sets the label %s itself; choose another name", label);
}

/* The relay listens on 127.0.0.1. */
static bool takes_relay_address(const struct endpoint *listen)
{
    static const char *const hosts[] = { "127.0.0.1", "localhost", "0.0.0.0" };
    for (size_t i = 0; i < COUNT_OF(hosts); i++)
        if (strcasecmp(listen->host, hosts[i]) == 0)
            return true;
    return false;
}

static bool check_ports(const struct settings *settings, struct error *error)
{
    const struct {
        const char *name;
        uint64_t number;
    } ports[] = { { "[relay] control_port", settings->control_port },
                  { "[relay] data_port", settings->data_port },
                  { "[relay] live_port", settings->live_port },
                  { "[http] listen", takes_relay_address(&settings->listen) ? settings->listen.port : 0 } };
    for (size_t i = 0; i < COUNT_OF(ports); i++)
        for (size_t j = 0; j < i; j++)
            if (ports[i].number == ports[j].number)
                return fail(error, "%s and %s are both port %" PRIu64 "; each needs its own", ports[j].name,
                            ports[i].name, ports[i].number);
    return true;
}

/* These settings matter only where clrwatch makes the session itself. */
static bool check_own_session(const struct settings *settings, struct error *error)
{
    if (settings->attach.count)
        return true;
    if (strchr(settings->session, '/'))
        return fail(error, "[session] name: LTTng takes no / in a session's name");
    return check_ports(settings, error);
}

/* A misspelt one would keep alerts from the receiver without any other sign. */
static void warn_of_unused_severities(const struct configuration *configuration)
{
    for (size_t i = 0; i < configuration->targets.count; i++) {
        const struct target *target = &configuration->targets.items[i];
        AUTO_FREE char *lines = must_strdup(target->severities);
        char *rest;
        for (const char *word = strtok_r(lines, "\n", &rest); word; word = strtok_r(NULL, "\n", &rest))
            if (!policy_has_severity(configuration->policy, word))
                log_warning("%s %s takes the severity \"%s\", which no rule has", target_kind_names[target->kind],
                            target->name, word);
    }
}

struct configuration *configuration_load(const struct flags *flags, const char *path, struct error *error)
{
    CLEANUP(ini_clear) struct ini ini = { 0 };
    struct configuration *configuration = must_zalloc(sizeof *configuration);
    settings_init(&configuration->settings);
    if ((path && !ini_read(&ini, path, error)) || !ini_apply_settings(&ini, &configuration->settings, error) ||
        !check_labels(&ini, &configuration->settings, error) || !(configuration->policy = policy_new(&ini, error)))
        configuration_free_at(&configuration);
    else
        flags_apply(flags, &configuration->settings);
    return configuration;
}

struct configuration *configuration_load_for_daemon(const struct flags *flags, const char *path, struct error *error)
{
    struct configuration *configuration = configuration_load(flags, path, error);
    if (configuration && (!check_own_session(&configuration->settings, error) ||
                          !targets_load(&configuration->targets, &configuration->settings, error) ||
                          !server_check(&configuration->settings, error)))
        configuration_free_at(&configuration);
    if (configuration)
        warn_of_unused_severities(configuration);
    return configuration;
}

const char *configuration_or_default(const char *path)
{
    if (path)
        return path;
    return access(DEFAULT_CONFIG_FILE, F_OK) == 0 ? DEFAULT_CONFIG_FILE : NULL;
}
