#include "common/journal.h"

#include "common/slab.h"

#include <assert.h>
#include <stdalign.h>
#include <utlist.h>

#define FIRST_CHUNK KIB /* small, as most journals stay short */
#define FULL_CHUNK (SLAB_BLOCK - sizeof(struct journal_chunk))
#define SMALL_CHUNK (4 * KIB)
#define CHUNK_GROWTH 4
#define CHUNKS_IN_SHARE 8
#define LEAST_PART_FOR_RECORDS 4
#define SPARE_RANK (JOURNAL_RANKS - 1)

/* Another thread reads only the data and the capacity. */
struct journal_chunk {
    atomic_size_t references;
    struct journal *journal;
    struct journal_chunk *younger;     /* in its journal */
    struct journal_chunk *prev, *next; /* in its owner's queue */
    size_t capacity;
    size_t size; /* set once it is no longer the last */
    uint64_t records_before;
    alignas(8) uint8_t data[];
};

struct journal_part {
    struct journal_chunk *chunk; /* owned */
    size_t size;
};

_Static_assert(JOURNAL_MAX_RECORD <= FULL_CHUNK, "a record has to fit into a chunk");

static void release(struct journal_chunk *chunk)
{
    /* Every holder's reads come before the memory is used again. */
    if (atomic_fetch_sub_explicit(&chunk->references, 1, memory_order_acq_rel) == 1)
        (chunk->capacity == FULL_CHUNK ? slab_give_back : free)(chunk);
}

static void charge(struct journal_pool *pool, size_t change)
{
    pool->used += change; /* a decrease wraps around, as it should */
    atomic_fetch_add_explicit(&pool->budget->used, change, memory_order_relaxed);
}

static size_t bytes_of(const struct journal_owner *owner)
{
    return owner->queued[JOURNAL_PASSING] + owner->queued[JOURNAL_LASTING] + owner->queued[JOURNAL_ESSENTIAL];
}

static unsigned rank_of(const struct journal_owner *owner)
{
    size_t quarters = bytes_of(owner) / (FIRST_CHUNK / 4); /* at least 4, so there are two bits below the highest */
    if (!quarters)
        return 0;
    unsigned shift = 61 - (unsigned)__builtin_clzll(quarters);
    return owner->is_spare ? SPARE_RANK : MIN(4 * shift + (unsigned)(quarters >> shift), SPARE_RANK - 1);
}

static void leave_rank(struct journal_owner *owner)
{
    DL_DELETE(owner->pool->owners[owner->rank], owner);
    atomic_fetch_sub_explicit(&owner->pool->budget->owner_counts[owner->rank], 1, memory_order_relaxed);
}

static void update_rank(struct journal_owner *owner)
{
    unsigned rank = rank_of(owner);
    if (rank == owner->rank)
        return;
    if (rank) /* first, so that other pools never miss it */
        atomic_fetch_add_explicit(&owner->pool->budget->owner_counts[rank], 1, memory_order_relaxed);
    if (owner->rank)
        leave_rank(owner);
    if (rank)
        DL_APPEND(owner->pool->owners[rank], owner);
    owner->rank = rank;
}

static void enqueue(struct journal *journal, struct journal_chunk *chunk)
{
    DL_APPEND(journal->owner->queues[journal->worth], chunk);
    journal->owner->queued[journal->worth] += chunk->capacity;
    update_rank(journal->owner);
}

static void dequeue(struct journal *journal, struct journal_chunk *chunk)
{
    DL_DELETE(journal->owner->queues[journal->worth], chunk);
    journal->owner->queued[journal->worth] -= chunk->capacity;
    update_rank(journal->owner);
}

/* Returns how many records went with it. */
static uint64_t drop_first_chunk(struct journal *journal)
{
    struct journal_chunk *chunk = journal->first;
    uint64_t records = (chunk->younger ? chunk->younger->records_before : journal->records) - chunk->records_before;
    dequeue(journal, chunk);
    charge(journal->owner->pool, -chunk->capacity);
    journal->bytes -= chunk->capacity;
    journal->records_evicted += records;
    journal->first = chunk->younger;
    if (!journal->first) {
        journal->last = NULL;
        journal->last_start = journal->free_at = journal->free_end = NULL;
    }
    release(chunk);
    return records;
}

static void evict_from(struct journal *journal)
{
    journal->owner->pool->records_evicted += drop_first_chunk(journal);
}

/* What is recent keeps a small part, so that records that stay cannot take all. */
static struct journal_chunk *least_needed(const struct journal_owner *owner)
{
    bool has_lasting = owner->queues[JOURNAL_LASTING];
    if (owner->queued[JOURNAL_PASSING] > bytes_of(owner) / (has_lasting ? 4 : 16))
        return owner->queues[JOURNAL_PASSING];
    return owner->queues[has_lasting ? JOURNAL_LASTING : JOURNAL_ESSENTIAL];
}

/* NULL if there is room, or if another pool has to make it. */
static struct journal_owner *next_to_give_way(const struct journal_pool *pool)
{
    const struct journal_budget *budget = pool->budget;
    size_t limit = atomic_load_explicit(&budget->limit, memory_order_relaxed);
    size_t used = atomic_load_explicit(&budget->used, memory_order_relaxed);
    size_t charged = atomic_load_explicit(&budget->charged, memory_order_relaxed);
    used = minus_or_zero(used, minus_or_zero(charged, limit - limit / LEAST_PART_FOR_RECORDS));
    if (used <= limit)
        return NULL;
    /* Another pool's thread may be busy or asleep, and memory must not grow without end meanwhile. */
    bool can_wait = used - limit <= limit / 4 || pool->used <= limit / budget->pool_count;
    for (unsigned rank = SPARE_RANK; rank; rank--) {
        if (pool->owners[rank])
            return pool->owners[rank];
        if (can_wait && atomic_load_explicit(&budget->owner_counts[rank], memory_order_relaxed))
            break;
    }
    return NULL;
}

void journal_pool_trim(struct journal_pool *pool)
{
    for (struct journal_owner *owner; (owner = next_to_give_way(pool));)
        evict_from(least_needed(owner)->journal);
}

void journal_pool_charge(struct journal_pool *pool, size_t *charged, size_t bytes)
{
    if (bytes == *charged)
        return;
    charge(pool, bytes - *charged);
    atomic_fetch_add_explicit(&pool->budget->charged, bytes - *charged, memory_order_relaxed);
    atomic_fetch_add_explicit(&pool->budget->payers, (size_t)(bytes > 0) - (*charged > 0), memory_order_relaxed);
    *charged = bytes;
}

/* A chunk is evicted as a whole, and each journal's last one is partly empty. With many owners, a full chunk would be
 * more than the share of each. */
static bool is_crowded(const struct journal_budget *budget)
{
    return atomic_load_explicit(&budget->payers, memory_order_relaxed) * CHUNKS_IN_SHARE * FULL_CHUNK >
           atomic_load_explicit(&budget->limit, memory_order_relaxed);
}

static size_t next_capacity(const struct journal *journal)
{
    size_t capacity = MIN(journal->last ? CHUNK_GROWTH * journal->last->capacity : FIRST_CHUNK, FULL_CHUNK);
    if (capacity <= SMALL_CHUNK || bytes_of(journal->owner) >= CHUNKS_IN_SHARE * FULL_CHUNK ||
        !is_crowded(journal->owner->pool->budget))
        return capacity;
    slab_release_one(); /* or the blocks of less crowded times would lie idle */
    return SMALL_CHUNK;
}

void journal_add_chunk(struct journal *journal, size_t record_size)
{
    assert(record_size <= JOURNAL_MAX_RECORD);
    size_t capacity = MAX(next_capacity(journal), record_size);
    if (journal->last)
        journal->last->size = (size_t)(journal->free_at - journal->last->data);
    while (journal->first && journal->bytes + capacity > journal->limit)
        evict_from(journal);
    charge(journal->owner->pool, capacity);
    journal_pool_trim(journal->owner->pool);

    struct journal_chunk *chunk = capacity == FULL_CHUNK ? slab_take() : must(malloc(sizeof *chunk + capacity));
    *chunk = (struct journal_chunk){
        .references = 1, .journal = journal, .capacity = capacity, .records_before = journal->records
    };
    *(journal->last ? &journal->last->younger : &journal->first) = chunk;
    journal->last = chunk;
    journal->bytes += capacity;
    journal->last_start = journal->free_at = chunk->data;
    journal->free_end = chunk->data + capacity;
    enqueue(journal, chunk);
}

void journal_owner_set_spare(struct journal_owner *owner)
{
    owner->is_spare = true;
    update_rank(owner);
}

void journal_clear(struct journal *journal)
{
    while (journal->first)
        drop_first_chunk(journal);
    journal->records = journal->records_evicted = 0;
}

struct journal_copy journal_copy(const struct journal *journal)
{
    struct journal_copy copy = { .records_evicted = journal->records_evicted };
    for (struct journal_chunk *chunk = journal->first; chunk; chunk = chunk->younger) {
        atomic_fetch_add_explicit(&chunk->references, 1, memory_order_relaxed);
        APPEND(copy.parts, copy.part_count,
               (struct journal_part){ chunk, chunk->younger ? chunk->size : (size_t)(journal->free_at - chunk->data) });
    }
    return copy;
}

void journal_copy_clear(struct journal_copy *copy)
{
    for (size_t i = 0; i < copy->part_count; i++)
        release(copy->parts[i].chunk);
    free(copy->parts);
    *copy = (struct journal_copy){ 0 };
}

const void *journal_next(const struct journal_copy *copy, struct journal_position *position)
{
    if (position->part < copy->part_count && position->offset == copy->parts[position->part].size)
        *position = (struct journal_position){ position->part + 1, 0 };
    if (position->part == copy->part_count)
        return NULL;
    const uint16_t *record = (const uint16_t *)(copy->parts[position->part].chunk->data + position->offset);
    position->offset += *record;
    return record;
}
