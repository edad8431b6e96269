/* Judges from a live session's facts whether we are blind, and names the fault and its remedy. It keeps no state, and
 * only the reader's thread calls it. */
#pragma once

#include "lttng/live/live_session.h"
#include "lttng/supervisor/inspector.h"
#include "lttng/supervisor/supervisor.h"

/* Call one of these at least once a second, with fresh facts. What the supervisor mends, it also reports. */
void live_health_review_own(struct live_session *session, const struct session_facts *facts,
                            const struct supervisor_status *supervisor, struct outages *outages);
void live_health_review_attached(struct live_session *session, const struct session_facts *facts,
                                 const struct inspection *inspection, struct outages *outages);

/* What the supervisor needs to know of our own session. */
struct session_report live_health_report(const struct session_facts *facts);

/* Returns whether it is attached and caught up. */
bool live_health_status(const struct session_facts *facts, struct session_status *ret);
