/* uthash and utlist, with a seeded hash: traced programs choose the keys.
 *
 * The seed is chosen at each start, so that no program can make its keys collide; a hash therefore means nothing to
 * another run. Any thread may hash. A table has no lock, and whoever holds it owns its entries.
 */
#pragma once

#define XXH_INLINE_ALL
#include <stdint.h>
#include <xxhash.h>

extern uint64_t hash_seed; /* set before main() */

static inline uint64_t hash_bytes(const void *data, size_t size)
{
    return XXH3_64bits_withSeed(data, size, hash_seed);
}

#define HASH_FUNCTION(key, size, ret) ((ret) = (unsigned)hash_bytes(key, size))
#include <uthash.h>
#include <utlist.h>

/* Empties a table and calls `release` on each entry. */
#define HASH_RELEASE_ALL(table, release)                                                                               \
    do {                                                                                                               \
        __typeof__(table) entry_ = (table), next_;                                                                     \
        HASH_CLEAR(hh, table);                                                                                         \
        for (; entry_; entry_ = next_) {                                                                               \
            next_ = entry_->hh.next;                                                                                   \
            release(entry_);                                                                                           \
        }                                                                                                              \
    } while (0)
