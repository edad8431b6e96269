/* The checkpoint's file: lines of JSON, compressed with gzip, whose checksum tells damage.
 *
 *     {"clrwatch_checkpoint": 1, ...}    the format's version, the reader's position, the alerts and what is unsent
 *     {"identity": ...}                  a line for each process
 *     {"end": 1}
 *
 * These functions keep no state. The main thread reads the file at the start, and the writer's thread writes it.
 */
#pragma once

#include "alerts/notify/unsent.h"
#include "ingest/ingest.h"
#include "store/process_line.h"
#include "tracker/workers.h"

#define CHECKPOINT_FILE "checkpoint.jsonl.gz"
#define CHECKPOINT_FORMAT 1

/* What was read from a file. It owns all its parts, and a zeroed struct is empty. */
struct checkpoint {
    struct saved_stats stats;
    struct ingest_position *position; /* a shared block */
    struct alerts alerts;             /* oldest first */
    struct unsent unsent;
};

/* Replaces the file in one step, or leaves it as it was. Asks the workers, and waits for them. */
bool checkpoint_write(const char *folder, struct stats *stats, struct ingest *ingest, const struct alerts *alerts,
                      const struct unsent *unsent, struct error *error);

/* Clear the checkpoint whatever the result. */
bool checkpoint_read(const char *path, const struct policy *policy, struct checkpoint *ret, struct error *error);
void checkpoint_clear(struct checkpoint *checkpoint);
