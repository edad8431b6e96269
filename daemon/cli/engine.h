/* The stages that `serve` and `report` share, wired together. */
#pragma once

#include "pipeline/ingest.h"
#include "stats/stats.h"

struct engine {
    struct stats *stats;
    struct ingest ingest;
};

void engine_start(struct engine *engine, const struct settings *settings);
void engine_stop(struct engine *engine); /* stop the reader first */
