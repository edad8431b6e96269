#include "common/journal.h"

#include "common/slab.h"

#include <assert.h>
#include <stdalign.h>
#include <utlist.h>

#define FIRST_CHUNK KIB /* small, as most journals stay short */
#define FULL_CHUNK (SLAB_BLOCK - sizeof(struct journal_chunk))
#define CHUNK_GROWTH 4

/* Another thread reads only the data and the capacity. */
struct journal_chunk {
    atomic_size_t references;
    struct journal *journal;
    struct journal_chunk *younger;     /* in its journal */
    struct journal_chunk *prev, *next; /* in its pool's queue */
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

static void enqueue(struct journal *journal, struct journal_chunk *chunk)
{
    DL_APPEND(journal->pool->queues[journal->worth], chunk);
    journal->pool->queued[journal->worth] += chunk->capacity;
}

static void dequeue(struct journal *journal, struct journal_chunk *chunk)
{
    DL_DELETE(journal->pool->queues[journal->worth], chunk);
    journal->pool->queued[journal->worth] -= chunk->capacity;
}

/* Returns how many records went with it. */
static uint64_t drop_first_chunk(struct journal *journal)
{
    struct journal_chunk *chunk = journal->first;
    uint64_t records = (chunk->younger ? chunk->younger->records_before : journal->records) - chunk->records_before;
    dequeue(journal, chunk);
    charge(journal->pool, -chunk->capacity);
    journal->bytes -= chunk->capacity;
    journal->records_evicted += records;
    journal->first = chunk->younger;
    if (!journal->first) {
        journal->last = NULL;
        journal->free_at = journal->free_end = NULL;
    }
    release(chunk);
    return records;
}

static void evict_from(struct journal *journal)
{
    journal->pool->records_evicted += drop_first_chunk(journal);
}

/* What is recent keeps a quarter, so that lasting records cannot take all. */
static struct journal_chunk *least_needed(const struct journal_pool *pool)
{
    struct journal_chunk *const *queues = pool->queues;
    if (queues[JOURNAL_SPARE])
        return queues[JOURNAL_SPARE];
    bool passing_has_enough = pool->queued[JOURNAL_PASSING] > pool->queued[JOURNAL_LASTING] / 3;
    return queues[passing_has_enough ? JOURNAL_PASSING : JOURNAL_LASTING];
}

void journal_pool_trim(struct journal_pool *pool)
{
    struct journal_budget *budget = pool->budget;
    size_t limit = atomic_load_explicit(&budget->limit, memory_order_relaxed);
    while (pool->used > limit / budget->pool_count &&
           atomic_load_explicit(&budget->used, memory_order_relaxed) > limit && least_needed(pool))
        evict_from(least_needed(pool)->journal);
}

void journal_pool_charge(struct journal_pool *pool, size_t *charged, size_t bytes)
{
    if (bytes != *charged)
        charge(pool, bytes - *charged);
    *charged = bytes;
}

void journal_add_chunk(struct journal *journal, size_t record_size)
{
    assert(record_size <= JOURNAL_MAX_RECORD);
    size_t capacity =
        MAX(MIN(journal->last ? CHUNK_GROWTH * journal->last->capacity : FIRST_CHUNK, FULL_CHUNK), record_size);
    if (journal->last)
        journal->last->size = (size_t)(journal->free_at - journal->last->data);
    while (journal->first && journal->bytes + capacity > journal->limit)
        evict_from(journal);
    charge(journal->pool, capacity);
    journal_pool_trim(journal->pool);

    struct journal_chunk *chunk = capacity == FULL_CHUNK ? slab_take() : must(malloc(sizeof *chunk + capacity));
    *chunk = (struct journal_chunk){
        .references = 1, .journal = journal, .capacity = capacity, .records_before = journal->records
    };
    *(journal->last ? &journal->last->younger : &journal->first) = chunk;
    journal->last = chunk;
    journal->bytes += capacity;
    journal->free_at = chunk->data;
    journal->free_end = chunk->data + capacity;
    enqueue(journal, chunk);
}

void journal_set_worth(struct journal *journal, enum journal_worth worth)
{
    for (struct journal_chunk *chunk = journal->first; chunk; chunk = chunk->younger)
        dequeue(journal, chunk);
    journal->worth = worth;
    for (struct journal_chunk *chunk = journal->first; chunk; chunk = chunk->younger)
        enqueue(journal, chunk);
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
