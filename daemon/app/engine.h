/* The stages that `serve` and `report` share, wired together. The engine owns them, and the main thread calls all of
 * these. */
#pragma once

#include "api/api.h"
#include "app/configuration.h"
#include "store/resume.h"

/* Set the first two or leave them NULL, and zero the rest. It may not move once started. */
struct engine {
    void (*on_notice)(void *context); /* on a worker's thread, when engine_take_notices() has work */
    void *context;

    struct stats *stats;
    struct ingest ingest;
    struct judge *judge;
    struct alert_list *alerts;
    struct self_watch self_watch;
    struct daemon_counters counters;
    struct api api; /* filled in as far as the engine goes */
    uint64_t trimmed_ns;
};

/* The configuration's settings are borrowed. The checkpoint is NULL if none are kept, and empty at the first start. */
void engine_start(struct engine *engine, const struct configuration *configuration, struct checkpoint *checkpoint);
void engine_stop(struct engine *engine); /* stop the reader first */

/* Brings the alert list up to date with the workers. */
void engine_take_notices(struct engine *engine);

/* Judges the rules about clrwatch itself. */
void engine_watch_self(struct engine *engine, const char *problem, uint64_t unix_ns);

/* Gives free memory back to the kernel, at most once a minute. */
void engine_trim_memory(struct engine *engine);
