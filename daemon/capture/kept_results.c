#include "capture/kept_results.h"

#include "common/hash.h"
#include "common/shared.h"

#include <zlib.h>

/* A shared block, so that it can be unpacked outside the lock. */
struct result {
    struct result *prev, *next; /* under the lock */
    char process_id[32], kind[32];
    size_t text_size, packed_size;
    uint8_t packed[];
};

struct kept_results {
    pthread_mutex_t lock;
    struct result *list; /* the newest first */
    size_t max_bytes;
    struct kept_results_counters counters;
};

static size_t bytes_of(const struct result *result)
{
    return sizeof *result + result->packed_size;
}

static void drop(struct kept_results *kept, struct result *result)
{
    DL_DELETE(kept->list, result);
    kept->counters.bytes -= bytes_of(result);
    shared_unref(result);
}

static struct result *find(const struct kept_results *kept, const char *process_id, const char *kind, unsigned age)
{
    for (struct result *result = kept->list; result; result = result->next)
        if (text_equal(result->process_id, process_id) && text_equal(result->kind, kind) && age-- == 0)
            return result;
    return NULL;
}

static struct result *pack(const char *process_id, const char *kind, const json_t *json)
{
    AUTO_FREE char *text = json_render(json, false);
    size_t text_size = strlen(text);
    uLongf packed_size = compressBound(text_size);
    AUTO_FREE uint8_t *packed = must(malloc(packed_size));
    must(compress(packed, &packed_size, (const uint8_t *)text, text_size) == Z_OK ? packed : NULL);

    struct result *result = shared_new(sizeof *result + packed_size, NULL);
    *result = (struct result){ .text_size = text_size, .packed_size = packed_size };
    FORMAT(result->process_id, "%s", process_id);
    FORMAT(result->kind, "%s", kind);
    memcpy(result->packed, packed, packed_size);
    return result;
}

void kept_results_put(struct kept_results *kept, const char *process_id, const char *kind, unsigned count,
                      const json_t *result)
{
    struct result *added = pack(process_id, kind, result);
    pthread_mutex_lock(&kept->lock);
    DL_PREPEND(kept->list, added);
    kept->counters.bytes += bytes_of(added);
    for (struct result *outdated; (outdated = find(kept, process_id, kind, count));)
        drop(kept, outdated);
    /* One that can never fit must not push out all the others first. */
    while (kept->list && kept->counters.bytes > kept->max_bytes) {
        drop(kept, bytes_of(kept->list) > kept->max_bytes ? kept->list : kept->list->prev);
        kept->counters.evicted++;
    }
    pthread_mutex_unlock(&kept->lock);
}

json_t *kept_results_get(struct kept_results *kept, const char *process_id, const char *kind, unsigned age)
{
    pthread_mutex_lock(&kept->lock);
    AUTO_UNREF const struct result *result = shared_ref(find(kept, process_id, kind, age));
    pthread_mutex_unlock(&kept->lock);
    if (!result)
        return NULL;
    uLongf size = result->text_size;
    AUTO_FREE char *text = must(malloc(size));
    must(uncompress((uint8_t *)text, &size, result->packed, result->packed_size) == Z_OK ? text : NULL);
    return json_loadb(text, size, 0, NULL);
}

struct kept_results_counters kept_results_counters(struct kept_results *kept)
{
    pthread_mutex_lock(&kept->lock);
    struct kept_results_counters counters = kept->counters;
    pthread_mutex_unlock(&kept->lock);
    return counters;
}

struct kept_results *kept_results_new(size_t max_bytes)
{
    struct kept_results *kept = must_zalloc(sizeof *kept);
    *kept = (struct kept_results){ .lock = PTHREAD_MUTEX_INITIALIZER, .max_bytes = max_bytes };
    return kept;
}

void kept_results_free(struct kept_results *kept)
{
    while (kept && kept->list)
        drop(kept, kept->list);
    free(kept);
}
