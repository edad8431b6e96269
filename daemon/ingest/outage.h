/* The faults that blind us, counted by kind. A plain value: each thread keeps its own, and publishes copies. */
#pragma once

#include "common/base.h"

#include <inttypes.h>

/* constant, name (fit for a metric's label) */
#define OUTAGE_KINDS(X)                                                                                                \
    X(RELAY_DOWN, "relay_down")                                                                                        \
    X(RELAY_FROZEN, "relay_frozen")                                                                                    \
    X(RELAY_DISK_FULL, "relay_disk_full")                                                                              \
    X(SESSION_DAEMON_DOWN, "session_daemon_down")                                                                      \
    X(SESSION_DAEMON_FROZEN, "session_daemon_frozen")                                                                  \
    X(CONSUMER_DOWN, "consumer_down")                                                                                  \
    X(CONSUMER_FROZEN, "consumer_frozen")                                                                              \
    X(SETUP_FAILED, "setup_failed")                                                                                    \
    X(SESSION_STOPPED, "session_stopped")                                                                              \
    X(SESSION_CLEARED, "session_cleared")                                                                              \
    X(SESSION_DESTROYED, "session_destroyed")                                                                          \
    X(SESSION_LOST, "session_lost")                                                                                    \
    X(SESSION_TAKEN, "session_taken")                                                                                  \
    X(SESSION_OUTDATED, "session_outdated")                                                                            \
    X(EVENTS_DISABLED, "events_disabled")                                                                              \
    X(NO_BUFFERS, "no_buffers")                                                                                        \
    X(APPLICATION_PAUSED, "application_paused")                                                                        \
    X(BUFFER_STALLED, "buffer_stalled")                                                                                \
    X(FILES_WRAPPED, "files_wrapped")                                                                                  \
    X(CLOCK_STEP, "clock_step")

enum outage_kind {
#define X(constant, name) OUTAGE_##constant,
    OUTAGE_KINDS(X)
#undef X
        OUTAGE_KIND_COUNT
};

extern const char *const outage_names[OUTAGE_KIND_COUNT];

/* The supervisor reports these for our session, and the reader for those of others. */
#define SESSION_LOST_TEXT "the relay has lost it, as happens when the relay restarts or its disk is full"
#define BUFFER_STALLED_TEXT "a buffer has stalled, as happens when an application is killed inside a tracepoint"
#define NO_BUFFERS_TEXT "the processes of user %" PRId64 " have no buffers, so none of their events are recorded"

struct outage {
    uint64_t count;
    uint64_t began_ns, seen_ns; /* of the latest, on the monotonic clock */
    bool is_open;
    char message[1024]; /* what happened, and the remedy */
};

/* A zeroed struct has none. */
struct outages {
    struct outage of[OUTAGE_KIND_COUNT];
};

/* Call each time the fault is seen. Only the first sighting of an outage is counted and logged. */
void outage_note(struct outages *outages, enum outage_kind kind, const char *format, ...) PRINTF_LIKE(3);

/* Closes those not seen for two seconds, so that a fault that flaps is one outage, and a brief one can be seen. */
void outages_expire(struct outages *outages);

void outages_add(struct outages *sum, const struct outages *more);

/* The open one that was seen last, or NULL. */
const struct outage *outages_latest(const struct outages *outages);
