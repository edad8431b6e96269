/* Keeps our live session recording. It has a thread of its own, because any call to LTTng can block for good. In each
 * round that thread sees to LTTng's daemons (daemons.h) and then to the session (session_repair.h). The caller owns the
 * supervisor, which copies the settings. */
#pragma once

#include "config/settings.h"
#include "lttng/supervisor/supervisor_status.h"

struct supervisor;

struct supervisor *supervisor_start(const struct settings *settings, const char *session_name);

/* These two are for any thread, and never wait for LTTng. */
struct supervisor_status supervisor_status(struct supervisor *supervisor);
void supervisor_report(struct supervisor *supervisor, const struct session_report *report);

/* Removes what we started and nothing else; with `keeps_session`, nothing. Returns within about 10 s, whatever LTTng
 * does. */
void supervisor_stop(struct supervisor *supervisor);
