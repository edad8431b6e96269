#include "common/histogram.h"

#include "common/base.h"
#include "common/clock.h"

#define MOST_EDGES_IN_DOUBLING 4 /* 8, 10, 12.5 and 15 */

#define DECADE(unit)                                                                                                   \
    (unit) * 5 / 4, (unit)*3 / 2, (unit)*2, (unit)*5 / 2, (unit)*3, (unit)*4, (unit)*5, (unit)*6, (unit)*8, (unit)*10

const uint64_t histogram_edges_ns[HISTOGRAM_BUCKETS] = {
    MICROSECOND,
    DECADE(MICROSECOND),
    DECADE(10 * MICROSECOND),
    DECADE(100 * MICROSECOND),
    DECADE(MILLISECOND),
    DECADE(10 * MILLISECOND),
    DECADE(100 * MILLISECOND),
    DECADE(SECOND),
    DECADE(10 * SECOND),
    UINT64_MAX,
};

/* The bucket of each power of two. */
static uint8_t bucket_of_power[64];

__attribute__((constructor)) static void find_powers(void)
{
    for (size_t power = 0; power < COUNT_OF(bucket_of_power); power++)
        while (histogram_edges_ns[bucket_of_power[power]] < UINT64_C(1) << power)
            bucket_of_power[power]++;
}

void histogram_add(struct histogram *histogram, uint64_t duration_ns)
{
    /* The comparisons do not wait for each other, as those of a search would. */
    size_t first =
        MIN(bucket_of_power[63 - __builtin_clzll(duration_ns | 1)], HISTOGRAM_BUCKETS - MOST_EDGES_IN_DOUBLING);
    size_t bucket = first;
#pragma GCC unroll 4
    for (size_t i = 0; i < MOST_EDGES_IN_DOUBLING; i++)
        bucket += histogram_edges_ns[first + i] < duration_ns;
    histogram->counts[bucket]++;
    histogram->sum_ns += duration_ns;
    histogram->max_ns = MAX(histogram->max_ns, duration_ns);
}

void histogram_merge(struct histogram *sum, const struct histogram *part)
{
    for (size_t i = 0; i < HISTOGRAM_BUCKETS; i++)
        sum->counts[i] += part->counts[i];
    sum->sum_ns += part->sum_ns;
    sum->max_ns = MAX(sum->max_ns, part->max_ns);
}

uint64_t histogram_count_up_to(const struct histogram *histogram, uint64_t limit_ns)
{
    uint64_t count = 0;
    for (size_t i = 0; i < HISTOGRAM_BUCKETS && histogram_edges_ns[i] <= limit_ns; i++)
        count += histogram->counts[i];
    return count;
}

uint64_t histogram_quantile_ns(const struct histogram *histogram, double quantile)
{
    double rank = quantile * (double)histogram_count_up_to(histogram, UINT64_MAX);
    for (size_t i = 0; i < HISTOGRAM_BUCKETS; i++) {
        double count = (double)histogram->counts[i];
        if (count > 0 && rank <= count) {
            uint64_t low = i ? histogram_edges_ns[i - 1] : 0, high = MIN(histogram_edges_ns[i], histogram->max_ns);
            return low + (uint64_t)((double)minus_or_zero(high, low) * 0.999999 * rank / count);
        }
        rank -= count;
    }
    return histogram->max_ns;
}
