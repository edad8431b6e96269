/* How far traces have been counted. A checkpoint needs that also for a trace that is not open at the moment, because a
 * relay that comes back serves it again from its beginning. Each list belongs to one thread. */
#pragma once

#include "common/base.h"

#define MAX_TRACE_POSITIONS 1024

/* All of the trace's events before this time have been counted. */
struct trace_position {
    char uuid[40];
    uint64_t time_ns;
};

/* What a numbered series of packets must go on with, if nothing is lost. */
struct stream_position {
    char trace_uuid[40];
    uint64_t stream_class_id, instance;
    uint64_t next_sequence, events_discarded, end_ns;
};

/* A zeroed struct is empty. */
struct trace_positions {
    struct trace_position *all; /* owned; the oldest comes first */
    size_t count;
};

/* At the limit, the oldest makes room. */
void trace_positions_put(struct trace_positions *positions, const char *uuid, uint64_t time_ns);

/* Removes the trace and returns its time, or 0 if it is not there. */
uint64_t trace_positions_take(struct trace_positions *positions, const char *uuid);
