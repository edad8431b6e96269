/* When attaching, clrwatch changes nothing, but a session of this host can still be asked whether somebody has switched
 * its events off. A thread of its own does that, since a call to LTTng can block. It owns liblttng-ctl, so an inspector
 * and a supervisor never run in one program. Without a session daemon that this user may control, it finds nothing. */
#pragma once

#include "lttng/supervisor/event_rules.h"

/* Times are on the monotonic clock. */
struct inspection {
    struct rule_findings findings;
    uint64_t off_since_ns, off_until_ns; /* the last time that events were off, at most; since 0 if we found it so */
};

struct inspector;

/* The pattern is a shell glob for the names of sessions. */
struct inspector *inspector_start(const char *session_pattern);

/* For any thread; it never waits for LTTng. Zeroed for a session that is not this host's. */
struct inspection inspector_find(struct inspector *inspector, const char *session);

/* Returns within about a second, whatever LTTng does. */
void inspector_stop(struct inspector *inspector);
