/* The stages that `serve` and `report` share, wired together. */
#pragma once

#include "cli/configuration.h"
#include "http/api.h"

/* It may not move once started. */
struct engine {
    struct stats *stats;
    struct ingest ingest;
    struct judge judge;
    struct alert_book alerts;
    struct self_watch self_watch;
    struct daemon_counters counters;
    struct api api; /* filled in as far as the engine goes */
};

/* The configuration's settings are borrowed. */
void engine_start(struct engine *engine, const struct configuration *configuration);
void engine_stop(struct engine *engine); /* stop the reader first */

/* Brings the alert book up to date with the workers. */
void engine_take_notices(struct engine *engine);

/* Judges the rules about clrwatch itself. */
void engine_watch_self(struct engine *engine, const char *problem, uint64_t unix_ns);
