/* Durations from a microsecond to 100 s, in ten buckets per decade. A zeroed struct is empty.
 *
 * A histogram is a plain value with no pointers, so a copy can go to another thread. All have the same buckets, so
 * merging them loses nothing.
 */
#pragma once

#include <stddef.h>
#include <stdint.h>

#define HISTOGRAM_STEPS 10
#define HISTOGRAM_BUCKETS (8 * HISTOGRAM_STEPS + 2)

struct histogram {
    uint64_t counts[HISTOGRAM_BUCKETS];
    uint64_t sum_ns, max_ns;
};

/* Each bucket holds what is above the edge before, up to and including its own. The last is UINT64_MAX. */
extern const uint64_t histogram_edges_ns[HISTOGRAM_BUCKETS];

void histogram_add(struct histogram *histogram, uint64_t duration_ns);
void histogram_merge(struct histogram *sum, const struct histogram *part);

/* Exact if the limit is an edge. */
uint64_t histogram_count_up_to(const struct histogram *histogram, uint64_t limit_ns);

/* Interpolated within its bucket, and so within a third of the true value. 0 if empty. */
uint64_t histogram_quantile_ns(const struct histogram *histogram, double quantile);
