#include "http/cache.h"

#define MAX_BYTES (16 * MIB)

struct prepared_answer *cache_find(struct cache *cache, struct cache_key key)
{
    for (struct cache_slot *slot = cache->slots; slot < cache->slots + CACHE_SLOTS; slot++)
        if (slot->prepared && slot->key.url == key.url && slot->key.version == key.version) {
            slot->used_at = ++cache->clock;
            return shared_ref(slot->prepared);
        }
    return NULL;
}

static void vacate(struct cache_slot *slot)
{
    shared_unref(slot->prepared);
    *slot = (struct cache_slot){ 0 };
}

/* Evicts the least recently used until there is a free slot, and room for `size` more bytes or nothing else. */
static struct cache_slot *make_room(struct cache *cache, size_t size)
{
    for (;;) {
        struct cache_slot *free_slot = NULL, *oldest = NULL;
        size_t bytes = size;
        for (struct cache_slot *slot = cache->slots; slot < cache->slots + CACHE_SLOTS; slot++) {
            if (!slot->prepared) {
                free_slot = slot;
                continue;
            }
            bytes += prepared_answer_bytes(slot->prepared);
            if (!oldest || slot->used_at < oldest->used_at)
                oldest = slot;
        }
        if (!oldest || (free_slot && bytes <= MAX_BYTES))
            return free_slot ?: cache->slots;
        vacate(oldest);
    }
}

void cache_drop_older(struct cache *cache, struct cache_key key)
{
    for (struct cache_slot *slot = cache->slots; slot < cache->slots + CACHE_SLOTS; slot++)
        if (slot->key.series == key.series && slot->key.version < key.version)
            vacate(slot);
}

void cache_store(struct cache *cache, struct cache_key key, struct prepared_answer *prepared)
{
    cache_drop_older(cache, key);
    struct cache_slot *slot = make_room(cache, prepared_answer_bytes(prepared));
    *slot = (struct cache_slot){ key, ++cache->clock, shared_ref(prepared) };
}

static bool is_idle(const struct cache_slot *slot)
{
    return slot->prepared && !slot->prepared->readers;
}

size_t cache_idle_bytes(const struct cache *cache)
{
    size_t bytes = 0;
    for (const struct cache_slot *slot = cache->slots; slot < cache->slots + CACHE_SLOTS; slot++)
        bytes += is_idle(slot) ? prepared_answer_bytes(slot->prepared) : 0;
    return bytes;
}

bool cache_evict_idle(struct cache *cache)
{
    struct cache_slot *oldest = NULL;
    for (struct cache_slot *slot = cache->slots; slot < cache->slots + CACHE_SLOTS; slot++)
        if (is_idle(slot) && (!oldest || slot->used_at < oldest->used_at))
            oldest = slot;
    if (oldest)
        vacate(oldest);
    return oldest;
}

void cache_clear(struct cache *cache)
{
    for (size_t i = 0; i < CACHE_SLOTS; i++)
        vacate(&cache->slots[i]);
}
