/* What is kept of a process's whole life besides its figures, and is small enough for every summary. It is a plain
 * value, which its worker changes and summaries copy. */
#pragma once

#include "clr/cause.h"
#include "common/histogram.h"
#include "common/topk.h"

/* The GC also stops a process without collecting, as to change its number of heaps or to start a no-GC region. */
enum { NO_GENERATION = 3, PAUSE_GENERATIONS };

static inline const char *pause_generation_name(size_t generation)
{
    static const char *const names[PAUSE_GENERATIONS] = { "gen0", "gen1", "gen2", "none" };
    return names[generation];
}

struct distributions {
    struct histogram jit;
    struct histogram pauses[PAUSE_GENERATIONS]; /* by the oldest generation collected in them */
    uint64_t causes[UNBOUNDED_CAUSE_COUNT][TOPK_SUMS];
    struct clr_heap_stats heap; /* after the latest collection; read its sizes from the gauges */
};
