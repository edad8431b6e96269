/* Sums by name for the heaviest names of an endless supply: the Space-Saving algorithm. A zeroed struct is empty.
 *
 * When the table is full, a newcomer takes the lightest row's place and its rank. A name with more than 1/limit of the
 * weight is therefore always in the table. A row's sums cover only its time in the table, so they are never too high,
 * and with `others` they add up to the exact totals.
 *
 * The table owns its rows and their names. It has no lock, so another thread gets a topk_copy().
 */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#define TOPK_SUMS 4

struct topk_row {
    uint64_t key;             /* a hash of the name */
    uint64_t sums[TOPK_SUMS]; /* the first is the weight */
    uint64_t inherited;       /* rank that is not its own */
    char *name, *sample;      /* owned; NULL in a new row, for the caller to fill in */
    unsigned tag;
};

struct topk {
    struct topk_row *rows; /* owned */
    uint32_t count, last;
    uint32_t cap; /* a lower limit than its callers ask for; 0 if it has none */
    uint64_t others[TOPK_SUMS];
};

/* The key's row, found or new. Valid until the next call. */
struct topk_row *topk_row(struct topk *table, uint64_t key, uint32_t limit);

void topk_merge(struct topk *sum, const struct topk *part, uint32_t limit);
struct topk topk_copy(const struct topk *table);

/* Largest first by that sum, then by name. */
void topk_sort(struct topk *table, size_t sum);

/* Sorts by weight, and moves all but that many rows, a power of two, into `others`. */
void topk_shorten(struct topk *table, uint32_t count);

/* Shortens it likewise, and keeps it that short. A count of 0 lifts the cap. */
void topk_cap(struct topk *table, uint32_t count);

size_t topk_bytes(const struct topk *table); /* an estimate */
void topk_clear(struct topk *table);

static inline void topk_add_sums(uint64_t *to, const uint64_t *sums)
{
    for (size_t i = 0; i < TOPK_SUMS; i++)
        to[i] += sums[i];
}
