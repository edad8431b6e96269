/* Append-only logs of variable-length records that share one memory budget. The owner that holds the most
 * makes room, with the oldest of the records that are worth least to it.
 *
 * Records lie in reference-counted chunks and never change, so a copy for another thread costs a reference per chunk.
 * A pool, its owners and their journals belong to one thread; the pools of several threads may share a budget.
 */
#pragma once

#include <stdatomic.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#define JOURNAL_MAX_RECORD 32640

/* Owners are ranked by what they hold, in four steps for each doubling, so that finding the largest needs no search
 * among them. Rank 0 holds nothing, and the highest is for those that are spare. */
#define JOURNAL_RANKS 128

/* In the order in which they give way. */
enum journal_worth { JOURNAL_PASSING, JOURNAL_LASTING, JOURNAL_ESSENTIAL, JOURNAL_WORTHS };

struct journal_budget {
    size_t ceiling, pool_count;
    atomic_size_t limit, used;               /* the limit may move, up to the ceiling */
    atomic_size_t charged, payers;           /* the part that is not records, and how many it is charged to */
    atomic_uint owner_counts[JOURNAL_RANKS]; /* in all pools */
};

/* Zero all but the budget. */
struct journal_pool {
    struct journal_budget *budget;
    struct journal_owner *owners[JOURNAL_RANKS];
    size_t used; /* with what has been charged */
    uint64_t records_evicted;
};

/* The journals that have one share of the budget. Zero all but the pool. It may not move while it holds records. */
struct journal_owner {
    struct journal_pool *pool;
    struct journal_chunk *queues[JOURNAL_WORTHS]; /* oldest first */
    size_t queued[JOURNAL_WORTHS];
    bool is_spare;
    unsigned rank;
    struct journal_owner *prev, *next; /* of that rank in its pool */
};

/* Zero all but the first three. It may not move while it holds records. */
struct journal {
    struct journal_owner *owner;
    enum journal_worth worth;
    size_t limit;
    struct journal_chunk *first, *last;       /* owned */
    uint8_t *last_start, *free_at, *free_end; /* in the last chunk */
    size_t bytes;
    uint64_t records, records_evicted; /* all that were ever added, and those of them that are gone */
};

struct journal_copy {
    struct journal_part *parts; /* owned */
    size_t part_count;
    uint64_t records_evicted;
};

void journal_add_chunk(struct journal *journal, size_t record_size);

/* Whether a record would join the last chunk. It may then refer to bytes from `last_start` on, as they go together. */
static inline bool journal_has_room(const struct journal *journal, size_t size)
{
    return journal->free_at && ((size + 7) & ~(size_t)7) <= (size_t)(journal->free_end - journal->free_at);
}

/* Room for a record, aligned to 8. Its first two bytes are taken: they hold its padded size. */
static inline void *journal_append(struct journal *journal, size_t size)
{
    size = (size + 7) & ~(size_t)7;
    if (!journal_has_room(journal, size))
        journal_add_chunk(journal, size);
    uint16_t *record = (uint16_t *)journal->free_at;
    *record = (uint16_t)size;
    journal->free_at += size;
    journal->records++;
    return record;
}

void journal_clear(struct journal *journal); /* not an eviction: it starts anew */

/* From now on it gives way before all that are not spare, and after those that became so earlier. */
void journal_owner_set_spare(struct journal_owner *owner);

/* Counts other memory against the budget, by the change since `*charged`. Records give way to it, but keep a
 * quarter of the limit. */
void journal_pool_charge(struct journal_pool *pool, size_t *charged, size_t bytes);

/* Evicts while the budget is exceeded and it is the turn of an owner in this pool. Another pool's growth can cause
 * that. */
void journal_pool_trim(struct journal_pool *pool);

struct journal_copy journal_copy(const struct journal *journal);
void journal_copy_clear(struct journal_copy *copy);

/* Start with a zeroed one. */
struct journal_position {
    size_t part, offset;
};

/* The next record, oldest first, or NULL. */
const void *journal_next(const struct journal_copy *copy, struct journal_position *position);
