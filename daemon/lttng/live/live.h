/* The reader thread for live input: one libev loop with a viewer for each relay. */
#pragma once

#include "common/endpoint.h"
#include "ingest/ingest.h"
#include "lttng/supervisor/supervisor.h"

struct live;

/* The pattern is a shell glob for session names. If the session is our own, its supervisor is told what the relay shows
 * of it, and has to outlive the reader; otherwise that is NULL. */
struct live *live_start(struct ingest *ingest, const struct endpoint *relays, size_t relay_count,
                        const char *session_pattern, struct supervisor *supervisor);

/* Ends the thread where it is, with every event before the watermarks passed on and none after. The caller is then the
 * reader. */
void live_halt(struct live *live);

/* Passes on what is still queued, and closes the traces. */
void live_free(struct live *live);
