/* Where alerts go, with the secrets read from their files. The main thread loads the targets with the configuration,
 * which owns them until the notifiers take over their addresses. */
#pragma once

#include "alerts/notify/address.h"
#include "config/settings.h"

enum target_kind { TARGET_ALERTMANAGER, TARGET_WEBHOOK };
extern const char *const target_kind_names[];

struct target {
    enum target_kind kind;
    char name[300]; /* safe to show */
    struct address address;
    char severities[256];
    uint64_t resend_ns;
    bool is_text_only;
};

/* A zeroed struct is empty. */
struct targets {
    struct target *items;
    size_t count;
};

/* One for each member of Alertmanager and each webhook. Clear them whatever the result. */
bool targets_load(struct targets *targets, const struct settings *settings, struct error *error);
void targets_clear(struct targets *targets);

bool target_takes(const struct target *target, const char *severity);
