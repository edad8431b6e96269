/* Divides the history of processes into start-up and steady time, and sums each. The result is a plain value, and any
 * thread may call these.
 *
 * Start-up ends when the JIT has run out of ordinary methods, and not after a fixed time. So a slow machine takes
 * longer over it, but counts the same work. */
#pragma once

#include "clr/cause.h"
#include "stats/figures.h"

enum phase { PHASE_STARTUP, PHASE_STEADY, PHASE_LIFE, PHASE_COUNT };

/* One bucket of a process's history. */
struct life_row {
    uint64_t span_ns;
    struct figures figures;
    bool is_measured[FIGURE_COUNT];
    bool is_complete;
};

struct cause_total {
    uint64_t methods;
    char family[128]; /* the largest; empty if unknown */
};

/* What is known of one process. */
struct life {
    struct life_row *rows; /* the caller's; oldest first */
    size_t row_count;
    bool rows_hold_start;
    bool has_ended_cleanly;
    uint64_t silence_ns; /* since its last event, if that may mean that it was killed; else 0 */

    /* These cover all the time for which it was watched, which can be longer than the rows. */
    struct cause_total causes[CAUSE_COUNT];
    uint64_t watched_ns;
    bool knows_causes, is_complete, is_seen_from_start;
};

struct phase_sums {
    size_t processes; /* that have this phase */
    uint64_t span_ns;
    struct figures figures;
    size_t measured_in[FIGURE_COUNT]; /* how many of those processes */
    bool lacks_events;
    bool is_unfinished; /* a start-up that was still going on */
    bool may_have_died; /* in steady time */
};

/* One side of a comparison: a process, or the replicas of a service. A zeroed struct has none. */
struct phases {
    struct phase_sums of[PHASE_COUNT];
    struct cause_total causes[CAUSE_COUNT];
    uint64_t watched_ns;
    size_t processes;
    size_t ended_cleanly, with_causes, complete, seen_from_start; /* how many of them */
};

void phases_add(struct phases *phases, const struct life *life);
