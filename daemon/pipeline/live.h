/* The reader thread for live input: one libev loop with a viewer for each relay. */
#pragma once

#include "common/endpoint.h"
#include "pipeline/ingest.h"

struct live;

/* The pattern is a shell glob for session names. With `relay_is_expected_soon`, a relay that does not answer yet is no
 * reason to warn: it is being started. */
struct live *live_start(struct ingest *ingest, const struct endpoint *relays, size_t relay_count,
                        const char *session_pattern, bool relay_is_expected_soon);
void live_stop(struct live *live);
