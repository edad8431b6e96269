/* The settings and rules in force: the defaults, then the file, then the flags. */
#pragma once

#include "alerts/notify/targets.h"
#include "alerts/rules/policy.h"
#include "cli/command.h"

#define CONFIG_OPTION                                                                                                  \
    {                                                                                                                  \
        "config", "FILE", "Read settings and rules from this file. Flags override it."                                 \
    }
#define AUTO_CONFIGURATION CLEANUP(configuration_free_at)

struct configuration {
    struct settings settings;
    const struct policy *policy; /* owned */
    struct targets targets;      /* empty until loaded, since only a daemon needs the secrets */
};

/* The path may be NULL. NULL if something is wrong. */
struct configuration *configuration_load(const struct invocation *invocation, const char *path, struct error *error);

/* The same, with the targets, and with every other file that a daemon would read checked. */
struct configuration *configuration_load_for_daemon(const struct invocation *invocation, const char *path,
                                                    struct error *error);

void configuration_free_at(struct configuration **configuration);

/* For a command that talks of the installed service: the given file, or else the system's if there is one. */
const char *configuration_or_default(const char *path);
