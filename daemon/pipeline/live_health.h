/* Whether a live session tells us all that happens: marks the times when it does not, and names the fault. */
#pragma once

#include "pipeline/live_session.h"
#include "session/keeper.h"

/* Call before the packet is pushed. */
void live_health_inspect_packet(struct live_stream *stream, const struct ctf_packet *packet);

/* Call at least once a second. For our own session pass the keeper's status; what the keeper mends, it also reports. */
void live_health_review(struct live_session *session, const struct keeper_status *keeper, struct outages *outages);

/* A buffer is stalled beyond doubt, and all that the relay holds has been read. */
bool live_health_is_stuck(const struct live_session *session);

/* The remains of a stalled session, which the relay goes on listing beside the one that has replaced it. */
bool live_health_is_superseded(const struct live_session *session);

/* Returns whether it is attached and caught up. */
bool live_health_status(const struct live_session *session, struct session_status *ret);
