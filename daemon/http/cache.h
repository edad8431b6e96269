/* Answers ready to send, so that one is rendered and compressed at most once for each state of the daemon. */
#pragma once

#include "http/page.h"

#define CACHE_SLOTS 64

/* A zeroed struct is empty. */
struct cache {
    struct cache_slot {
        uint64_t key, version, used_at;
        enum freshness freshness;
        struct page *page; /* owned */
    } slots[CACHE_SLOTS];
    uint64_t clock;
};

/* What the request's route is made from, as one number that grows with each change. */
uint64_t cache_version(const struct request *request);

/* A new reference, or NULL. */
struct page *cache_find(struct cache *cache, const struct request *request, uint64_t version);
void cache_store(struct cache *cache, const struct request *request, uint64_t version, struct page *page);
void cache_clear(struct cache *cache);
