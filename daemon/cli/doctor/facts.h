/* What the checks of `clrwatch doctor` judge by: the settings, the daemon's answers and /proc.
 *
 * The command gathers the facts once, on the main thread, and owns all that they point to. The checks only read them.
 */
#pragma once

#include "common/json.h"
#include "config/settings.h"

struct facts {
    const struct settings *settings;
    const json_t *status, *processes; /* from the daemon; NULL if it does not answer */
    uint32_t daemon_pid;              /* 0 unless it runs here */
};

/* The text at that dotted path of an answer, or "" if there is none. */
const char *text_at(const json_t *object, const char *path);

/* Whether clrwatch uses a session daemon of its own user, and not root's. */
bool has_private_session_daemon(const struct facts *facts);
