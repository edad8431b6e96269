/* What all sources share: the pipeline that they write to, the counters, and the memory of how far each trace has been
 * counted. The engine owns it, and it outlives the reader and its sources. It belongs to the reader's thread, but for
 * the two shelves, from which any thread may take the latest status and position. */
#pragma once

#include "ingest/pipeline.h"
#include "ingest/status.h"

#define BOOT_ID_TEXT 40

/* How far the reader has come, for a checkpoint. A shared block. */
struct ingest_position {
    struct ingest_counters counters;
    struct trace_position *traces; /* owned */
    size_t trace_count;
    struct stream_position *streams; /* owned */
    size_t stream_count;
};

/* Sources add to the counters, and change nothing else. */
struct ingest {
    struct pipeline *pipeline; /* borrowed */
    struct ingest_counters counters;
    char boot_id[BOOT_ID_TEXT];            /* of the kernel that we run on */
    const struct ingest_position *resumed; /* owned; from before a restart, or NULL */
    bool keeps_position;                   /* checkpoints are wanted */
    bool may_map_files;                    /* the program may end with an error if a recording is cut short meanwhile */
    uint64_t until_unix_ns;                /* a recording is read as if it ended here; 0 for all of it */

    uint32_t last_trace_id;
    struct trace_positions closed; /* the traces that have closed, or have not come back since the restart */
    struct shelf status, position; /* the reader fills them */
};

struct opened_trace {
    uint32_t id;                /* for its records; never 0 */
    uint64_t counted_until_ns;  /* before a restart; what is read again is not counted again */
    uint64_t reached_before_ns; /* when it was last open, in this run or an earlier one */
};

/* Of the kernel that we run on; empty if unknown. */
void read_boot_id(char boot_id[static BOOT_ID_TEXT]);

void ingest_init(struct ingest *ingest, struct pipeline *pipeline);
void ingest_destroy(struct ingest *ingest);

/* Call before a source is opened. Switches the keeping of positions on, and goes on from this one unless it is NULL. */
void ingest_resume(struct ingest *ingest, const struct ingest_position *position);

/* While a trace is open, its source keeps its position. */
struct opened_trace ingest_open_trace(struct ingest *ingest, const char *uuid);
void ingest_close_trace(struct ingest *ingest, const char *uuid, uint64_t reached_ns);

struct ingest_position *ingest_position_new(void);

/* From any thread. A new reference, never NULL. */
const struct ingest_status *ingest_status(struct ingest *ingest);
