/* Answers ready to send, so that one is rendered and compressed at most once for each state of the daemon. */
#pragma once

#include "common/shared.h"
#include "http/request.h"

#define CACHE_SLOTS 64

/* A shared block. */
struct page {
    struct answer answer;
    char tag[24];     /* for ETag; from the body, so it outlasts a snapshot that changed nothing in it */
    uint8_t *gzipped; /* owned; NULL until it is first asked for */
    size_t gzipped_size;
};

/* A zeroed struct is empty. */
struct cache {
    struct cache_slot {
        uint64_t key, version, used_at;
        struct page *page; /* owned */
    } slots[CACHE_SLOTS];
    uint64_t clock;
};

struct page *page_new(struct answer *answer); /* takes over its body */

/* False if it is too small to gain from that. */
bool page_compress(struct page *page);

/* What the request's route is made from, as one number that grows with each change. */
uint64_t cache_version(const struct request *request);

/* A new reference, or NULL. */
struct page *cache_find(struct cache *cache, const struct request *request, uint64_t version);
void cache_store(struct cache *cache, const struct request *request, uint64_t version, struct page *page);
void cache_clear(struct cache *cache);
