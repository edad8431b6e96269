/* The reader's side of the pipeline: its counters, and the status that it publishes for other threads. */
#pragma once

#include "common/shared.h"
#include "ctf/progress.h"
#include "ingest/outage.h"
#include "ingest/pipeline.h"

#define INGEST_COUNTERS(X)                                                                                             \
    X(events, "User-space events read, from any provider.")                                                            \
    X(events_discarded, "Events that the tracer discarded because its buffer was full.")                               \
    X(packets_lost, "Packets that are missing or damaged; each held an unknown number of events.")                     \
    X(events_skipped, "Events of other providers, or of no use to clrwatch.")                                          \
    X(events_late, "Events that came after their time had passed. They still count.")                                  \
    X(events_without_pid, "CLR events left out because their session lacks the vpid context.")                         \
    X(events_oversized, "CLR events left out because they are larger than 256 KiB.")                                   \
    X(packets, "Packets read.")                                                                                        \
    X(bytes, "Bytes of packets read.")                                                                                 \
    X(damaged_places, "Places in a trace that could not be decoded.")

struct ingest_counters {
#define X(name, help) uint64_t name;
    INGEST_COUNTERS(X)
#undef X
};

#define LAG_UNKNOWN UINT64_MAX

struct session_status {
    char name[256], host[256];
    const char *state;
    char *problem; /* owned; NULL if all is well */
    uint64_t live_timer_ns, lag_ns;
    size_t streams, streams_stalled;
};

struct source_status {
    const char *kind, *state;
    char *address, *problem; /* owned */
    struct session_status *sessions;
    size_t session_count;
    uint64_t bytes_read, bytes_total; /* of a recording */
};

/* A shared block. */
struct ingest_status {
    struct ingest_counters counters;
    struct outages outages; /* all of them, the supervisor's too */

    /* On our monotonic clock; lags are as of then. It is also the live reader's heartbeat: renewed twice a second, even
     * while idle or disconnected, unless a worker has stopped emptying its ring. A replay's stops at its end. */
    uint64_t taken_ns;
    uint64_t lag_ns;
    bool has_been_ready;
    char *not_ready; /* owned; why, or NULL if attached and caught up */
    struct source_status *sources;
    size_t source_count;
};

/* How far the reader has come, for a checkpoint. A shared block. */
struct ingest_position {
    struct ingest_counters counters;
    struct trace_position *traces; /* owned */
    size_t trace_count;
    struct ctf_stream_position *streams; /* owned */
    size_t stream_count;
};

/* Belongs to the reader's thread, but for the shelves. */
struct ingest {
    struct pipeline *pipeline; /* borrowed */
    struct ingest_counters counters;
    struct ctf_progress progress;
    uint32_t last_trace_id;
    char boot_id[CTF_UUID_TEXT]; /* of the kernel that we run on */
    bool was_ready, has_been_ready;
    struct shelf status;

    struct feed_trace *traces;             /* borrowed; all that are announced */
    const struct ingest_position *resumed; /* owned; from before a restart, or NULL */
    struct trace_positions closed;         /* the traces that have closed, or have not come back since the restart */
    uint64_t marked_ns;
    struct shelf position; /* empty unless checkpoints are wanted */
    bool marks_position;
};

/* Of the kernel that we run on; empty if unknown. */
void read_boot_id(char boot_id[static CTF_UUID_TEXT]);

void ingest_init(struct ingest *ingest, struct pipeline *pipeline);
void ingest_destroy(struct ingest *ingest);

/* A status with the counters filled in, for the reader to complete and publish. */
struct ingest_status *ingest_status_new(const struct ingest *ingest, size_t source_count);

/* Takes over the status. One that turns ready waits for the workers, so "ready" means that the figures are there. */
void ingest_publish(struct ingest *ingest, struct ingest_status *status);

struct ingest_position *ingest_position_new(void);

/* Before the reader starts. Switches the marking of positions on, and goes on from this one unless it is NULL. */
void ingest_resume(struct ingest *ingest, const struct ingest_position *position);

/* Publishing does this once a second. */
void ingest_mark_position(struct ingest *ingest);

/* From any thread. A new reference, never NULL. */
const struct ingest_status *ingest_status(struct ingest *ingest);
