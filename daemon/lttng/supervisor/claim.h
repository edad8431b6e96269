/* Tells a session that an earlier clrwatch has left from one that another clrwatch still runs. Without that, each of
 * two instances would mend the session to its own liking, and so break it for the other. The supervisor's thread takes
 * the claim, and the managed session owns its descriptor. */
#pragma once

#include <stdint.h>

/* Returns a descriptor that holds the claim until it is closed or we end, or -1 if another has it. */
int claim_session(uint64_t live_port, const char *session);
