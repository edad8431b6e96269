/* The heaviest families of one kind of compilations in one process, over its life and over the last minute. A row's tag
 * is its cause, and its sample the full name of one method. A zeroed struct is empty. Only the worker that owns the
 * process calls these. */
#pragma once

#include "stats/modules.h"

#define RECENT_FAMILY_BUCKETS 7 /* a minute, and the bucket that is being filled */

struct families {
    struct topk earlier;
    struct topk buckets[RECENT_FAMILY_BUCKETS];
    uint64_t bucket_numbers[RECENT_FAMILY_BUCKETS];
};

/* For a dynamic or generated method. Returns its cause. */
enum cause families_add_unbounded(struct families *families, uint64_t time_ns, const struct clr_method *method,
                                  const struct modules *modules, const struct module *module, const uint64_t *sums);

/* For a first compilation, whose cause the caller has found. */
void families_add_first(struct families *families, uint64_t time_ns, const struct clr_method *method,
                        const struct module *module, enum cause cause, const uint64_t *sums);

/* Largest first. The time is at most a minute back, or 0 for the whole life. */
struct topk families_since(const struct families *families, uint64_t since_ns);

/* As topk_cap(), for each of its tables. */
void families_cap(struct families *families, uint32_t rows);

size_t families_bytes(const struct families *families);
void families_clear(struct families *families);
