/* Finds the faults through which LTTng still calls a session active, from its rules and from what the relay shows of
 * it. It mends them in our own session, and reports the remedy for anyone else's. The supervisor owns this, and only
 * its thread calls it. */
#pragma once

#include "lttng/supervisor/managed_session.h"

struct session_repair;

/* Borrows all three. */
struct session_repair *session_repair_new(const struct settings *settings, struct supervision *supervision,
                                          struct managed_session *session);
void session_repair_free(struct session_repair *repair);

/* One round, while both daemons are at work. Returns whether the session records all that it should. */
bool session_repair_run(struct session_repair *repair);
