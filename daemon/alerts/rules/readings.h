/* What each kind of rule makes of a process at the end of a bucket. The worker that owns the process calls these. They
 * keep no state of their own: what a rule remembers is in its verdict and its `struct leak`. */
#pragma once

#include "alerts/rules/moment.h"

#define LEAK_RISES 6       /* periods in a row */
#define LEAK_SLOW_STEPS 24 /* steps of LEAK_RISES periods each */
#define LEAK_SLOW_RISES 20

/* Dynamic methods unload only after a collection and finalization, so a leak shows in the minima of the live count. */
struct leak {
    int64_t minima[LEAK_RISES + 1], slow_minima[LEAK_SLOW_STEPS + 1]; /* newest first */
    int64_t minimum, slow_minimum;                                    /* of the period and the step under way */
    uint32_t buckets, periods;                                        /* since it began, or last lost events */
    uint32_t periods_with_gen2;                                       /* a bit for each, the latest lowest */
};

/* Returns the length of the step that ends here, with its reading; or 0 in the middle of a step. `leak` is for a rule
 * of that kind. */
uint64_t take_reading(const struct moment *moment, const struct rule *rule, struct verdict *verdict, struct leak *leak,
                      struct reading *ret);

/* The time over which a leak rule's reading has grown. */
uint64_t leak_span_ns(const struct rule *rule, const struct reading *reading);

/* Without a full collection, what looks leaked may only be waiting for one. */
bool leak_is_confirmed(const struct leak *leak);
