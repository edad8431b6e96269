/* Answers ready to send, so that one is rendered and compressed at most once for each state of the daemon. The
 * dispatcher owns the cache, which holds a reference to each answer. Only the main thread uses it. */
#pragma once

#include "http/prepared_answer.h"
#include "http/responder.h"

#define CACHE_SLOTS 64

/* A zeroed struct is empty. */
struct cache {
    struct cache_slot {
        struct cache_key key;
        uint64_t used_at;
        struct prepared_answer *prepared; /* owned */
    } slots[CACHE_SLOTS];
    uint64_t clock;
};

/* A new reference, or NULL. */
struct prepared_answer *cache_find(struct cache *cache, struct cache_key key);
void cache_store(struct cache *cache, struct cache_key key, struct prepared_answer *prepared);
void cache_clear(struct cache *cache);

/* Drops the answers of earlier versions in the key's series, which nobody can ask for again. */
void cache_drop_older(struct cache *cache, struct cache_key key);

/* An idle answer has no readers, so that evicting it frees its memory. False if there is none. */
size_t cache_idle_bytes(const struct cache *cache);
bool cache_evict_idle(struct cache *cache);
