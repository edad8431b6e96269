#include "http/cache.h"

#include "common/hash.h"

#include <inttypes.h>
#include <zlib.h>

#define MAX_BYTES (16 * MIB)
#define WORTH_COMPRESSING 1024
#define GZIP_WINDOW (MAX_WBITS + 16)

static void release_page(void *block)
{
    struct page *page = block;
    free(page->answer.body);
    free(page->gzipped);
}

struct page *page_new(struct answer *answer)
{
    struct page *page = shared_new(sizeof *page, release_page);
    page->answer = *answer;
    answer->body = NULL;
    FORMAT(page->tag, "W/\"%016" PRIx64 "\"", (uint64_t)XXH3_64bits(page->answer.body, page->answer.size));
    return page;
}

bool page_compress(struct page *page)
{
    z_stream stream = { .next_in = (uint8_t *)page->answer.body, .avail_in = (unsigned)page->answer.size };
    if (page->gzipped || page->answer.size < WORTH_COMPRESSING ||
        deflateInit2(&stream, Z_BEST_SPEED, Z_DEFLATED, GZIP_WINDOW, MAX_MEM_LEVEL - 1, Z_DEFAULT_STRATEGY) != Z_OK)
        return page->gzipped;
    stream.avail_out = (unsigned)deflateBound(&stream, page->answer.size);
    uint8_t *out = stream.next_out = must(malloc(stream.avail_out));
    deflate(&stream, Z_FINISH);
    page->gzipped_size = stream.total_out;
    page->gzipped = must(realloc(out, stream.total_out));
    deflateEnd(&stream);
    return true;
}

uint64_t cache_version(const struct request *request)
{
    const struct api *api = request->api;
    enum freshness freshness = request->route->freshness;
    if (freshness == FRESH_EACH_TIME || freshness == FRESH_FOR_GOOD)
        return 0;
    if (freshness == FRESH_PER_SNAPSHOT)
        return stats_generation(api->stats);
    AUTO_UNREF const struct ingest_status *status = ingest_status(api->ingest);
    return stats_generation(api->stats) + api->alerts->generation + status->taken_ns + api->self_watch->checked_ns;
}

static uint64_t key_of(const struct request *request)
{
    uint64_t key =
        XXH3_64bits_withSeed(request->path_word, strlen(request->path_word), hash_seed + (uintptr_t)request->route);
    for (size_t i = 0; i < MAX_PARAMETERS; i++) {
        const char *text = request->arguments[i].text;
        key = XXH3_64bits_withSeed(text ?: "", text ? strlen(text) + 1 : 0, key);
    }
    return key;
}

struct page *cache_find(struct cache *cache, const struct request *request, uint64_t version)
{
    uint64_t key = key_of(request);
    for (struct cache_slot *slot = cache->slots; slot < cache->slots + CACHE_SLOTS; slot++)
        if (slot->page && slot->key == key && slot->version == version) {
            slot->used_at = ++cache->clock;
            return shared_ref(slot->page);
        }
    return NULL;
}

static void vacate(struct cache_slot *slot)
{
    shared_unref(slot->page);
    *slot = (struct cache_slot){ 0 };
}

/* Evicts the least recently used until there is a free slot, and room for `size` more bytes. */
static struct cache_slot *make_room(struct cache *cache, uint64_t key, size_t size)
{
    for (;;) {
        struct cache_slot *free_slot = NULL, *oldest = NULL;
        size_t bytes = size;
        for (struct cache_slot *slot = cache->slots; slot < cache->slots + CACHE_SLOTS; slot++) {
            if (slot->key == key)
                vacate(slot);
            if (!slot->page)
                free_slot = slot;
            else if (bytes += slot->page->answer.size, !oldest || slot->used_at < oldest->used_at)
                oldest = slot;
        }
        if (!oldest || (free_slot && bytes <= MAX_BYTES))
            return free_slot ?: cache->slots;
        vacate(oldest);
    }
}

void cache_store(struct cache *cache, const struct request *request, uint64_t version, struct page *page)
{
    if (request->route->freshness == FRESH_EACH_TIME || page->answer.size > MAX_BYTES)
        return;
    uint64_t key = key_of(request);
    struct cache_slot *slot = make_room(cache, key, page->answer.size);
    *slot = (struct cache_slot){ key, version, ++cache->clock, shared_ref(page) };
}

void cache_clear(struct cache *cache)
{
    for (size_t i = 0; i < CACHE_SLOTS; i++)
        vacate(&cache->slots[i]);
}
