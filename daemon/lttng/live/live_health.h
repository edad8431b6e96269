/* Whether a live session tells us all that happens: marks the times when it does not, and names the fault. */
#pragma once

#include "lttng/live/live_session.h"
#include "lttng/supervisor/inspector.h"
#include "lttng/supervisor/supervisor.h"

/* Call before the packet is pushed. */
void live_health_inspect_packet(struct live_stream *stream, const struct ctf_packet *packet);

/* Call one of these at least once a second. What the supervisor mends, it also reports. `listed_ns` is as far as the
 * relay has answered. */
void live_health_review_own(struct live_session *session, const struct supervisor_status *supervisor,
                            struct outages *outages);
void live_health_review_attached(struct live_session *session, const struct inspection *inspection, uint64_t listed_ns,
                                 struct outages *outages);

/* What the supervisor needs to know of our own session. */
struct session_report live_health_report(const struct live_session *session, uint64_t listed_ns);

/* The remains of a stalled session, which the relay goes on listing beside the one that has replaced it. */
bool live_health_is_superseded(const struct live_session *session);

/* Returns whether it is attached and caught up. */
bool live_health_status(const struct live_session *session, struct session_status *ret);
