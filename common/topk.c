#include "common/topk.h"

#include "common/base.h"

#include <string.h>

#define USUAL_TEXT_BYTES 160

static uint64_t rank_of(const struct topk_row *row)
{
    return row->sums[0] + row->inherited;
}

static void evict(struct topk *table, struct topk_row *row)
{
    topk_add_sums(table->others, row->sums);
    free(row->name);
    free(row->sample);
}

static uint32_t replace_lightest(struct topk *table, uint64_t key)
{
    struct topk_row *lightest = table->rows;
    for (struct topk_row *row = table->rows; row < table->rows + table->count; row++)
        if (rank_of(row) < rank_of(lightest))
            lightest = row;
    evict(table, lightest);
    *lightest = (struct topk_row){ .key = key, .inherited = rank_of(lightest) };
    return (uint32_t)(lightest - table->rows);
}

struct topk_row *topk_row(struct topk *table, uint64_t key, uint32_t limit)
{
    if (table->count && table->rows[table->last].key == key)
        return &table->rows[table->last];
    uint32_t at = 0;
    while (at < table->count && table->rows[at].key != key)
        at++;
    if (at == table->count && at && at >= MIN(limit, table->cap ?: limit))
        at = replace_lightest(table, key);
    else if (at == table->count)
        APPEND(table->rows, table->count, (struct topk_row){ .key = key });
    table->last = at;
    return &table->rows[at];
}

void topk_merge(struct topk *sum, const struct topk *part, uint32_t limit)
{
    topk_add_sums(sum->others, part->others);
    for (uint32_t i = 0; i < part->count; i++) {
        const struct topk_row *from = &part->rows[i];
        struct topk_row *to = topk_row(sum, from->key, limit);
        topk_add_sums(to->sums, from->sums);
        to->tag = from->tag;
        if (!to->name && from->name)
            to->name = must_strdup(from->name);
        if (!to->sample && from->sample)
            to->sample = must_strdup(from->sample);
    }
}

struct topk topk_copy(const struct topk *table)
{
    struct topk copy = { 0 };
    topk_merge(&copy, table, table->count);
    return copy;
}

static int larger_first(const void *left, const void *right, void *sum)
{
    const struct topk_row *a = left, *b = right;
    uint64_t x = a->sums[*(size_t *)sum], y = b->sums[*(size_t *)sum];
    return x != y ? (x < y) - (x > y) : strcmp(a->name ?: "", b->name ?: "");
}

void topk_sort(struct topk *table, size_t sum)
{
    if (table->count)
        qsort_r(table->rows, table->count, sizeof *table->rows, larger_first, &sum);
}

void topk_shorten(struct topk *table, uint32_t count)
{
    if (table->count <= count)
        return;
    topk_sort(table, 0);
    while (table->count > count)
        evict(table, &table->rows[--table->count]);
    table->rows = must(reallocarray(table->rows, count, sizeof *table->rows));
    table->last = 0;
}

void topk_cap(struct topk *table, uint32_t count)
{
    table->cap = count;
    if (count)
        topk_shorten(table, count);
}

size_t topk_bytes(const struct topk *table)
{
    return table->count * (sizeof *table->rows + USUAL_TEXT_BYTES);
}

void topk_clear(struct topk *table)
{
    for (uint32_t i = 0; i < table->count; i++) {
        free(table->rows[i].name);
        free(table->rows[i].sample);
    }
    free(table->rows);
    *table = (struct topk){ 0 };
}
