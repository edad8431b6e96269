#include "common/series.h"

#include "common/shared.h"

#include <string.h>

struct series_page {
    uint64_t number; /* of the page since time 0 */
    uint64_t cells[];
};

static uint64_t page_number(const struct series_shape *shape, uint64_t time_ns)
{
    return time_ns / shape->bucket_ns / SERIES_PAGE_BUCKETS;
}

void series_add(struct series *series, uint64_t time_ns, const uint64_t *row)
{
    const struct series_shape *shape = series->shape;
    if (!series->pages)
        series->pages = must_zalloc(shape->page_count * sizeof *series->pages);
    uint64_t number = page_number(shape, time_ns);
    struct series_page **slot = &series->pages[number % shape->page_count], *old = *slot;
    if (old && old->number > number)
        return;

    if (!old || old->number != number || !shared_is_private(old)) {
        size_t size = sizeof *old + SERIES_PAGE_BUCKETS * shape->columns * sizeof(uint64_t);
        *slot = shared_new(size, NULL);
        if (old && old->number == number)
            memcpy(*slot, old, size);
        (*slot)->number = number;
        shared_unref(old);
    }
    shape->add_row((*slot)->cells + time_ns / shape->bucket_ns % SERIES_PAGE_BUCKETS * shape->columns, row);
}

static uint64_t first_bucket_from(const struct series_shape *shape, uint64_t time_ns)
{
    return time_ns / shape->bucket_ns + (time_ns % shape->bucket_ns != 0);
}

void series_sum(const struct series *series, uint64_t from_ns, uint64_t to_ns, uint64_t *sum)
{
    const struct series_shape *shape = series->shape;
    uint64_t from = first_bucket_from(shape, from_ns), to = first_bucket_from(shape, to_ns);
    for (size_t i = 0; series->pages && i < shape->page_count; i++) {
        const struct series_page *page = series->pages[i];
        if (!page)
            continue;
        uint64_t first = page->number * SERIES_PAGE_BUCKETS;
        for (uint64_t bucket = MAX(first, from); bucket < MIN(first + SERIES_PAGE_BUCKETS, to); bucket++)
            shape->add_row(sum, page->cells + (bucket - first) * shape->columns);
    }
}

uint64_t series_span_ns(const struct series_shape *shape)
{
    return (shape->page_count - 1) * SERIES_PAGE_BUCKETS * shape->bucket_ns;
}

bool series_trim(struct series *series, uint64_t now_ns)
{
    bool trimmed = false;
    uint64_t newest = page_number(series->shape, now_ns);
    for (size_t i = 0; series->pages && i < series->shape->page_count; i++)
        if (series->pages[i] && series->pages[i]->number + series->shape->page_count <= newest) {
            shared_unref(series->pages[i]);
            series->pages[i] = NULL;
            trimmed = true;
        }
    return trimmed;
}

struct series series_share(const struct series *series)
{
    struct series copy = { .shape = series->shape };
    if (series->pages)
        copy.pages = must_zalloc(series->shape->page_count * sizeof *copy.pages);
    for (size_t i = 0; copy.pages && i < series->shape->page_count; i++)
        copy.pages[i] = shared_ref(series->pages[i]);
    return copy;
}

void series_clear(struct series *series)
{
    for (size_t i = 0; series->pages && i < series->shape->page_count; i++)
        shared_unref(series->pages[i]);
    free(series->pages);
    series->pages = NULL;
}
