/* Rows of counters by time bucket, over a rolling span. Time is an argument.
 *
 * Buckets live in shared pages that are copied on write. A snapshot for another thread therefore costs a reference per
 * page, and a time with no events costs no memory.
 *
 * A series belongs to one thread and holds a reference to each of its pages. Its shape is borrowed, and outlives it.
 */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#define SERIES_PAGE_BUCKETS 6
#define SERIES_MAX_COLUMNS 128

struct series_shape {
    uint64_t bucket_ns;
    size_t page_count; /* one more than the span needs, as the newest is only partly filled */
    size_t columns;
    void (*add_row)(uint64_t *sum, const uint64_t *row);
};

struct series {
    const struct series_shape *shape;
    struct series_page **pages; /* owned; NULL while empty */
};

/* A row older than the span is left out. */
void series_add(struct series *series, uint64_t time_ns, const uint64_t *row);

/* Adds the buckets that start in [from, to) to `sum`. */
void series_sum(const struct series *series, uint64_t from_ns, uint64_t to_ns, uint64_t *sum);

/* Calls `visit` for each bucket that may hold something, in no particular order. */
void series_visit(const struct series *series, void (*visit)(void *context, uint64_t time_ns, const uint64_t *row),
                  void *context);

/* How far back from its newest row a series is sure to be whole. */
uint64_t series_span_ns(const struct series_shape *shape);

/* Frees what has left the span. Returns whether there was any. */
bool series_trim(struct series *series, uint64_t now_ns);

struct series series_share(const struct series *series);
void series_clear(struct series *series);
