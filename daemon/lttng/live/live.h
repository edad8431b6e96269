/* The source that reads live LTTng sessions, with a viewer for each relay. Each of these calls adds one to the reader,
 * which owns it and runs it on its thread. It never ends by itself: what is not there yet, it waits for. */
#pragma once

#include "common/endpoint.h"
#include "config/settings.h"
#include "ingest/reader.h"

/* Reads the sessions of others, whose names match a shell glob. It reports their faults, and mends none. */
void live_open_attached(struct reader *reader, const struct endpoint *relays, size_t relay_count,
                        const char *session_pattern);

/* Reads a session of our own, and starts the supervisor that keeps it recording. */
void live_open_own(struct reader *reader, const struct settings *settings, const char *session_name);
