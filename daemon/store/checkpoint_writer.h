/* Writes checkpoints on a thread of its own, so that neither HTTP nor a worker waits for the disk. Only the main thread
 * calls it. That thread copies the alerts and what is unsent, and the writer's thread owns the copies while it runs. */
#pragma once

#include "alerts/notify/notifiers.h"
#include "store/checkpoint_file.h"

#include <ev.h>

struct checkpoint_writer_status {
    uint64_t written, failed;
    uint64_t written_unix_ns;  /* 0 until one is */
    uint64_t writing_since_ns; /* 0 between checkpoints */
    struct error problem;      /* with the latest; empty if it went well */
};

struct checkpoint_writer;

/* All but the settings is borrowed. */
struct checkpoint_writer *checkpoint_writer_start(struct ev_loop *loop, const struct settings *settings,
                                                  struct stats *stats, struct ingest *ingest,
                                                  const struct alert_list *list, struct notifiers *notifiers);

/* Something has happened that a crash must not undo, and a notification may be waiting for it. */
void checkpoint_writer_write_soon(struct checkpoint_writer *writer);

const struct checkpoint_writer_status *checkpoint_writer_status(const struct checkpoint_writer *writer);

/* Writes the last one. The caller is the reader by now, and has brought the workers and the list up to date. */
void checkpoint_writer_stop(struct checkpoint_writer *writer);
