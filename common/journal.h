/* Append-only logs of variable-length records that share one memory budget. The oldest records make room.
 *
 * Records lie in reference-counted chunks and never change, so a copy for another thread costs a reference per chunk.
 * A pool and its journals belong to one thread; the pools of several threads may share a budget.
 */
#pragma once

#include <stdatomic.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#define JOURNAL_MAX_RECORD 32640

/* In the order in which they give way. */
enum journal_worth { JOURNAL_SPARE, JOURNAL_PASSING, JOURNAL_LASTING, JOURNAL_WORTHS };

struct journal_budget {
    size_t ceiling, pool_count;
    atomic_size_t limit, used; /* the limit may move, up to the ceiling */
};

/* Zero all but the budget. */
struct journal_pool {
    struct journal_budget *budget;
    struct journal_chunk *queues[JOURNAL_WORTHS]; /* oldest first */
    size_t queued[JOURNAL_WORTHS];
    size_t used; /* with what has been charged */
    uint64_t records_evicted;
};

/* Zero all but the first three. It may not move while it holds records. */
struct journal {
    struct journal_pool *pool;
    enum journal_worth worth;
    size_t limit;
    struct journal_chunk *first, *last; /* owned */
    uint8_t *free_at, *free_end;
    size_t bytes;
    uint64_t records, records_evicted; /* all that were ever added, and those of them that are gone */
};

struct journal_copy {
    struct journal_part *parts; /* owned */
    size_t part_count;
    uint64_t records_evicted;
};

void journal_add_chunk(struct journal *journal, size_t record_size);

/* Room for a record, aligned to 8. Its first two bytes are taken: they hold its padded size. */
static inline void *journal_append(struct journal *journal, size_t size)
{
    size = (size + 7) & ~(size_t)7;
    if (!journal->free_at || size > (size_t)(journal->free_end - journal->free_at))
        journal_add_chunk(journal, size);
    uint16_t *record = (uint16_t *)journal->free_at;
    *record = (uint16_t)size;
    journal->free_at += size;
    journal->records++;
    return record;
}

void journal_set_worth(struct journal *journal, enum journal_worth worth);
void journal_clear(struct journal *journal); /* not an eviction: it starts anew */

/* Counts other memory against the budget, by the change since `*charged`. Records give way to it. */
void journal_pool_charge(struct journal_pool *pool, size_t *charged, size_t bytes);

/* Evicts while the budget is exceeded and this pool holds more than its share. Another pool's growth can cause that. */
void journal_pool_trim(struct journal_pool *pool);

struct journal_copy journal_copy(const struct journal *journal);
void journal_copy_clear(struct journal_copy *copy);

/* Start with a zeroed one. */
struct journal_position {
    size_t part, offset;
};

/* The next record, oldest first, or NULL. */
const void *journal_next(const struct journal_copy *copy, struct journal_position *position);
