/* Finds, starts and replaces lttng-relayd and lttng-sessiond, and notes their faults as outages. Only a daemon that
 * clrwatch has started is ever signalled. The supervisor owns this, and its thread makes every call but the last. */
#pragma once

#include "lttng/supervisor/supervision.h"

struct daemons_check {
    bool are_at_work;                         /* both, now */
    bool lacked_relay, lacked_session_daemon; /* even if a new one has been started since */
};

struct daemons;

struct daemons *daemons_new(const struct settings *settings, struct supervision *supervision); /* borrows both */
void daemons_free(struct daemons *daemons);

/* Takes those that an earlier clrwatch has left running as our own. */
void daemons_inherit(struct daemons *daemons);

struct daemons_check daemons_ensure(struct daemons *daemons);

/* The control library turns to root's session daemon as soon as one runs, so this can change with a new session. */
void daemons_review_visibility(struct daemons *daemons);

/* For a consumer that has ended. Returns whether the session daemon was ours, and has been ended to get a new one. */
bool daemons_replace_consumer(struct daemons *daemons);

/* Ends it if it is ours. Returns whether we now have no relay. */
bool daemons_end_frozen_relay(struct daemons *daemons);

/* NULL if we do not know it. */
const char *daemons_relay_folder(const struct daemons *daemons);

/* Where a relay that we start writes, if the settings name no folder. Any thread may ask; the caller frees it. */
char *daemons_private_folder(const struct settings *settings);

/* Stops ours, or with `keeps_session` leaves them running. The thread that stops the supervisor calls this, even while
 * the supervisor's own is blocked. */
void daemons_leave(struct daemons *daemons);
