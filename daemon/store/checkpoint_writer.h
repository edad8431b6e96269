/* Writes checkpoints on a thread of its own, so that neither HTTP nor a worker waits for the disk. Belongs to the main
 * thread. */
#pragma once

#include "alerts/notifiers.h"
#include "store/checkpoint_file.h"

#include <ev.h>

struct scribe_status {
    uint64_t written, failed;
    uint64_t written_unix_ns;  /* 0 until one is */
    uint64_t writing_since_ns; /* 0 between checkpoints */
    struct error problem;      /* with the latest; empty if it went well */
};

struct scribe;

/* All but the settings is borrowed. */
struct scribe *scribe_start(struct ev_loop *loop, const struct settings *settings, struct stats *stats,
                            struct ingest *ingest, const struct alert_book *book, struct notifiers *notifiers);

/* Something has happened that a crash must not undo, and a notification may be waiting for it. */
void scribe_write_soon(struct scribe *scribe);

const struct scribe_status *scribe_status(const struct scribe *scribe);

/* Writes the last one. The caller is the reader by now, and has brought the workers and the book up to date. */
void scribe_stop(struct scribe *scribe);
