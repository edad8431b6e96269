#include "common/series.h"

#include "common/shared.h"

#include <assert.h>
#include <string.h>

#define MAX_CELLS (SERIES_PAGE_BUCKETS * SERIES_MAX_COLUMNS)
#define MAX_VARINT 10

/* Only the newest page is written to as a rule. The others are packed, since counters are mostly small or zero: each
 * cell is a varint, and a zero is followed by a byte that counts the zeros after it. */
struct series_page {
    uint64_t number; /* of the page since time 0 */
    bool is_packed;
    uint64_t cells[];
};

static uint64_t page_number(const struct series_shape *shape, uint64_t time_ns)
{
    return time_ns / shape->bucket_ns / SERIES_PAGE_BUCKETS;
}

static size_t cell_count(const struct series_shape *shape)
{
    return SERIES_PAGE_BUCKETS * shape->columns;
}

static const uint64_t *cells_of(const struct series_shape *shape, const struct series_page *page, uint64_t *scratch)
{
    if (!page->is_packed)
        return page->cells;
    const uint8_t *at = (const uint8_t *)page->cells;
    memset(scratch, 0, cell_count(shape) * sizeof *scratch);
    for (size_t i = 0; i < cell_count(shape); i++) {
        uint64_t value = *at & 0x7F;
        for (unsigned shift = 7; *at++ & 0x80; shift += 7)
            value |= (uint64_t)(*at & 0x7F) << shift;
        scratch[i] = value;
        if (value == 0)
            i += *at++;
    }
    return scratch;
}

static void pack(const struct series_shape *shape, struct series_page **slot)
{
    uint8_t bytes[MAX_CELLS * MAX_VARINT], *at = bytes;
    for (size_t i = 0; i < cell_count(shape); i++) {
        uint64_t value = (*slot)->cells[i];
        for (; value >= 0x80; value >>= 7)
            *at++ = (uint8_t)(value | 0x80);
        *at++ = (uint8_t)value;
        if (value == 0) {
            uint8_t zeros = 0;
            for (; zeros < UINT8_MAX && i + 1 < cell_count(shape) && (*slot)->cells[i + 1] == 0; i++)
                zeros++;
            *at++ = zeros;
        }
    }
    struct series_page *packed = shared_new(sizeof *packed + (size_t)(at - bytes), NULL);
    *packed = (struct series_page){ (*slot)->number, true };
    memcpy(packed->cells, bytes, (size_t)(at - bytes));
    shared_unref(*slot);
    *slot = packed;
}

/* Makes the slot a page of that number that can be written to. */
static void open_page(struct series *series, struct series_page **slot, uint64_t number)
{
    const struct series_shape *shape = series->shape;
    struct series_page *old = *slot;
    bool goes_on = old && old->number == number;
    if (goes_on && !old->is_packed && shared_is_private(old))
        return;
    for (size_t i = 0; (!goes_on || old->is_packed) && i < shape->page_count; i++)
        if (series->pages[i] && series->pages[i] != old && !series->pages[i]->is_packed)
            pack(shape, &series->pages[i]);

    *slot = shared_new(sizeof *old + cell_count(shape) * sizeof(uint64_t), NULL);
    (*slot)->number = number;
    if (goes_on)
        memmove((*slot)->cells, cells_of(shape, old, (*slot)->cells), cell_count(shape) * sizeof(uint64_t));
    shared_unref(old);
}

void series_add(struct series *series, uint64_t time_ns, const uint64_t *row)
{
    const struct series_shape *shape = series->shape;
    assert(shape->columns <= SERIES_MAX_COLUMNS);
    if (!series->pages)
        series->pages = must_zalloc(shape->page_count * sizeof *series->pages);
    uint64_t number = page_number(shape, time_ns);
    struct series_page **slot = &series->pages[number % shape->page_count];
    if (*slot && (*slot)->number > number)
        return;
    open_page(series, slot, number);
    shape->add_row((*slot)->cells + time_ns / shape->bucket_ns % SERIES_PAGE_BUCKETS * shape->columns, row);
}

static uint64_t first_bucket_from(const struct series_shape *shape, uint64_t time_ns)
{
    return time_ns / shape->bucket_ns + (time_ns % shape->bucket_ns != 0);
}

void series_sum(const struct series *series, uint64_t from_ns, uint64_t to_ns, uint64_t *sum)
{
    const struct series_shape *shape = series->shape;
    uint64_t from = first_bucket_from(shape, from_ns), to = first_bucket_from(shape, to_ns), scratch[MAX_CELLS];
    if (!series->pages || from >= to)
        return;
    /* A page lies in the slot of its number, so a short span need not look at the others. */
    uint64_t first_page = from / SERIES_PAGE_BUCKETS, pages = (to - 1) / SERIES_PAGE_BUCKETS - first_page + 1;
    for (size_t i = 0; i < MIN(pages, shape->page_count); i++) {
        const struct series_page *page = series->pages[(first_page + i) % shape->page_count];
        uint64_t first = page ? page->number * SERIES_PAGE_BUCKETS : 0;
        if (!page || first >= to || first + SERIES_PAGE_BUCKETS <= from)
            continue;
        const uint64_t *cells = cells_of(shape, page, scratch);
        for (uint64_t bucket = MAX(first, from); bucket < MIN(first + SERIES_PAGE_BUCKETS, to); bucket++)
            shape->add_row(sum, cells + (bucket - first) * shape->columns);
    }
}

void series_visit(const struct series *series, void (*visit)(void *context, uint64_t time_ns, const uint64_t *row),
                  void *context)
{
    const struct series_shape *shape = series->shape;
    uint64_t scratch[MAX_CELLS] = { 0 };
    for (size_t i = 0; series->pages && i < shape->page_count; i++) {
        const struct series_page *page = series->pages[i];
        const uint64_t *cells = page ? cells_of(shape, page, scratch) : NULL;
        for (size_t bucket = 0; cells && bucket < SERIES_PAGE_BUCKETS; bucket++)
            visit(context, (page->number * SERIES_PAGE_BUCKETS + bucket) * shape->bucket_ns,
                  cells + bucket * shape->columns);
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
