/* Reference-counted blocks that are immutable once a second thread can see them, and a shelf to hand them over.
 *
 * This is how a thread publishes its state without sharing it. Each holder owns one reference, and the block is freed
 * by whichever thread drops the last, so `release` must be safe on any of them.
 */
#pragma once

#include "common/base.h"

#include <pthread.h>

#define AUTO_UNREF CLEANUP(shared_unref_at)

/* Zeroed, with one reference. `release`, if given, drops what the block refers to. */
void *shared_new(size_t size, void (*release)(void *block)) __attribute__((returns_nonnull));

/* Both accept NULL. */
void *shared_ref(const void *block);
void shared_unref(const void *block);

/* True if the caller holds the only reference, and so may write. */
bool shared_is_private(const void *block);

static inline void shared_unref_at(const void *pointer)
{
    shared_unref(*(void *const *)pointer);
}

/* Holds the latest block. The lock covers a pointer swap and nothing else, so a reader cannot hold up the writer. */
struct shelf {
    pthread_mutex_t lock;
    const void *block;
};
#define SHELF_EMPTY ((struct shelf){ .lock = PTHREAD_MUTEX_INITIALIZER })

void shelf_put(struct shelf *shelf, const void *block); /* takes over the caller's reference; NULL empties the shelf */
const void *shelf_get(struct shelf *shelf);             /* a new reference, or NULL */
