/* What is kept of a process's whole life besides its figures, and is small enough for every summary. Its worker
 * changes it, and summaries get a copy. A zeroed struct is empty. */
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
    /* By the oldest generation collected in them. They are owned, and are shared blocks or NULL, because they are
     * large and most of them seldom change. */
    const struct histogram *pauses[PAUSE_GENERATIONS];
    uint64_t causes[UNBOUNDED_CAUSE_COUNT][TOPK_SUMS];
    struct clr_heap_stats heap; /* after the latest collection; read its sizes from the gauges */
};

const struct histogram *distributions_pauses(const struct distributions *distributions, size_t generation);

/* The same for writing, which no copy will see. */
struct histogram *distributions_open_pauses(struct distributions *distributions, size_t generation);

struct distributions distributions_share(const struct distributions *distributions);
void distributions_clear(struct distributions *distributions);
