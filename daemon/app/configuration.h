/* The settings and rules in force: the defaults, then the file, then the flags. Whoever loads a
 * configuration owns it. Only the main thread uses one; workers get the policy, which is a shared block. */
#pragma once

#include "alerts/notify/targets.h"
#include "alerts/rules/policy.h"
#include "config/flags.h"

#define AUTO_CONFIGURATION CLEANUP(configuration_free_at)

struct configuration {
    struct settings settings;
    const struct policy *policy; /* owned */
    struct targets targets;      /* empty until loaded, since only a daemon needs the secrets */
};

/* The path may be NULL. NULL if something is wrong. */
struct configuration *configuration_load(const struct flags *flags, const char *path, struct error *error);

/* The same, with the targets, and with every other file that a daemon would read checked. */
struct configuration *configuration_load_for_daemon(const struct flags *flags, const char *path, struct error *error);

void configuration_free_at(struct configuration **configuration);

/* For a command that talks of the installed service: the given file, or else the system's if there is one. */
const char *configuration_or_default(const char *path);
