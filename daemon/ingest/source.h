/* A source brings events from outside: live LTTng sessions, or a recording.
 *
 * When it is opened it starts its watchers on the reader's loop, and joins the reader with reader_add(). From then on
 * the reader owns it, and it runs only on the reader's thread. Its watchers write records (record.h) to the pipeline,
 * and call reader_publish() when there is news. They may wait for a full ring, but for nothing else, because all
 * sources share the thread. A source that has come to its end stops its watchers. */
#pragma once

#include "ingest/ingest.h"

struct source_ops {
    /* Adds the source's own part: its entries, its outages, its lag, and why it is not ready. */
    void (*describe)(const void *source, struct ingest_status *status);

    /* Adds its open traces and its streams. NULL for a source that is not resumed after a restart. */
    void (*add_position)(const void *source, struct ingest_position *position);

    /* Stops its watchers, closes its traces and frees it. */
    void (*close)(void *source);
};
