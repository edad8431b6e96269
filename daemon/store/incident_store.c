#include "store/incident_store.h"

#include "common/clock.h"
#include "common/hash.h"
#include "common/log.h"
#include "common/shared.h"

#include <errno.h>

#define BLOCK_BYTES (4 * KIB)
#define LONGEST_WAIT (2 * SECOND)

struct slot {
    const struct incident_entry *entry; /* owned; its id is the key */
    UT_hash_handle hh;
};

struct incident_store {
    char *folder; /* NULL if there is none */
    uint64_t keep_ns, max_bytes;

    /* The writer changes these under the lock, and so may read them without it. */
    pthread_mutex_t lock;
    pthread_cond_t loaded;
    bool is_loaded;
    struct slot *slots; /* the least recently written first */
    struct incident_store_status status;
};

static void release_entry(void *block)
{
    struct incident_entry *entry = block;
    free(entry->summary);
    free(entry->rule);
    free(entry->process_id);
    free(entry->service);
    buffer_clear(&entry->unwritten);
}

/* The summary is NULL for a file that cannot be read. */
static struct incident_entry *entry_new(const char *id, const json_t *summary, uint64_t written_unix_ns)
{
    struct incident_entry *entry = shared_new(sizeof *entry, release_entry);
    FORMAT(entry->id, "%s", id);
    entry->written_unix_ns = written_unix_ns;
    if (!summary)
        return entry;
    AUTO_FREE char *roomy = json_render(summary, false);
    entry->summary = must_strdup(roomy);
    entry->rule = must_strdup(json_text_at(summary, "rule"));
    entry->process_id = must_strdup(json_text_at(summary, "process_id"));
    entry->service = must_strdup(json_text_at(summary, "service"));
    entry->is_firing = text_equal(json_text_at(summary, "state"), "firing");
    time_parse(json_text_at(summary, "started"), &entry->started_unix_ns);
    return entry;
}

void incident_entries_clear(struct incident_entries *entries)
{
    for (size_t i = 0; i < entries->count; i++)
        shared_unref(entries->items[i]);
    free(entries->items);
    *entries = (struct incident_entries){ 0 };
}

static struct slot *find_slot(const struct incident_store *store, const char *id)
{
    struct slot *slot;
    HASH_FIND_STR(store->slots, id, slot);
    return slot;
}

static void free_slot(struct slot *slot)
{
    shared_unref(slot->entry);
    free(slot);
}

/* Takes out a slot, adds an entry as the newest, or does both in one step. Either may be NULL. */
static void exchange(struct incident_store *store, struct slot *old, const struct incident_entry *taken)
{
    struct incident_store_status *status = &store->status;
    pthread_mutex_lock(&store->lock);
    if (old) {
        status->file_bytes -= old->entry->file_bytes;
        status->memory_bytes -= old->entry->unwritten.size;
        status->kept--;
        HASH_DEL(store->slots, old);
        free_slot(old);
    }
    if (taken) {
        struct slot *slot = must_zalloc(sizeof *slot);
        slot->entry = taken;
        HASH_ADD_KEYPTR(hh, store->slots, taken->id, strlen(taken->id), slot);
        status->file_bytes += taken->file_bytes;
        status->memory_bytes += taken->unwritten.size;
        status->kept++;
    }
    pthread_mutex_unlock(&store->lock);
}

static void count(struct incident_store *store, uint64_t *counter)
{
    pthread_mutex_lock(&store->lock);
    ++*counter;
    pthread_mutex_unlock(&store->lock);
}

static void drop(struct incident_store *store, struct slot *slot)
{
    if (slot->entry->file_bytes)
        incident_folder_remove(store->folder, slot->entry->id);
    exchange(store, slot, NULL);
}

static bool holds_too_much(const struct incident_store *store)
{
    return store->status.kept > MAX_INCIDENTS || store->status.file_bytes > store->max_bytes;
}

static bool takes_too_much_memory(const struct incident_store *store)
{
    return store->status.memory_bytes > MIN(store->max_bytes, MAX_INCIDENT_MEMORY);
}

static void make_room(struct incident_store *store)
{
    struct slot *slot, *next;
    HASH_ITER(hh, store->slots, slot, next) {
        if (!holds_too_much(store) && !takes_too_much_memory(store))
            return;
        if (holds_too_much(store) || slot->entry->unwritten.size) {
            drop(store, slot);
            count(store, &store->status.evicted);
        }
    }
}

static void drop_expired(struct incident_store *store, uint64_t now_unix_ns)
{
    struct slot *slot, *next;
    HASH_ITER(hh, store->slots, slot, next)
        if (!slot->entry->is_firing && minus_or_zero(now_unix_ns, slot->entry->written_unix_ns) > store->keep_ns)
            drop(store, slot);
}

static json_t *read_summary(const struct incident_store *store, const char *id, struct error *error)
{
    CLEANUP(buffer_clear) struct buffer head = { 0 };
    int result = incident_folder_read(store->folder, id, INCIDENT_HEAD_BYTES, &head);
    if (result < 0) {
        errno = -result;
        fail(error, "%m");
        return NULL;
    }
    json_auto_t *summary = incident_unpack_summary(&head, error);
    if (summary && !text_equal(json_text_at(summary, "id"), id)) {
        fail(error, "it holds another incident");
        return NULL;
    }
    return json_incref(summary);
}

/* A file that cannot be read stays, since a person or a later version may want it, and ages like the others. */
static void load_file(struct incident_store *store, const struct incident_listing *file)
{
    struct error error;
    json_auto_t *summary = read_summary(store, file->id, &error);
    struct incident_entry *entry = entry_new(file->id, summary, file->written_unix_ns);
    entry->file_bytes = roundup(MAX(file->bytes, 1), BLOCK_BYTES);
    exchange(store, NULL, entry);
    if (summary)
        return;
    if (!store->status.unreadable)
        log_warning("cannot use the incident %s in %s: %s", file->id, store->folder, error.text);
    count(store, &store->status.unreadable);
}

void incident_store_load(struct incident_store *store, uint64_t now_unix_ns)
{
    size_t file_count = 0;
    AUTO_FREE struct incident_listing *files = store->folder ? incident_folder_list(store->folder, &file_count) : NULL;
    for (size_t i = 0; i < file_count; i++)
        load_file(store, &files[i]);
    if (store->status.unreadable > 1)
        log_warning("%zu files in %s cannot be used", (size_t)store->status.unreadable, store->folder);
    drop_expired(store, now_unix_ns);
    make_room(store);

    pthread_mutex_lock(&store->lock);
    store->is_loaded = true;
    pthread_cond_broadcast(&store->loaded);
    pthread_mutex_unlock(&store->lock);
}

static bool write_file(struct incident_store *store, const char *id, const struct buffer *packed)
{
    struct error problem = { "" };
    bool is_written = incident_folder_write(store->folder, id, packed, &problem);
    if (!is_written && !text_equal(problem.text, store->status.problem.text))
        log_error("%s; it stays in memory until that is mended", problem.text);
    pthread_mutex_lock(&store->lock);
    store->status.failed += !is_written;
    store->status.problem = problem;
    pthread_mutex_unlock(&store->lock);
    return is_written;
}

void incident_store_put(struct incident_store *store, const struct incident *incident, uint64_t now_unix_ns)
{
    json_auto_t *summary = incident_summary(incident);
    struct incident_entry *entry = entry_new(json_text_at(summary, "id"), summary, now_unix_ns);
    struct slot *old = find_slot(store, entry->id);
    incident_pack(incident, &entry->unwritten);
    if (store->folder && write_file(store, entry->id, &entry->unwritten)) {
        entry->file_bytes = roundup(entry->unwritten.size, BLOCK_BYTES);
        buffer_clear(&entry->unwritten);
    } else {
        entry->file_bytes = old ? old->entry->file_bytes : 0;
        buffer_shrink(&entry->unwritten);
    }
    exchange(store, old, entry);
    make_room(store);
}

/* It stops at the first refusal, since the others would meet the same. */
static void write_refused(struct incident_store *store, uint64_t now_unix_ns)
{
    CLEANUP(incident_entries_clear) struct incident_entries refused = { 0 };
    for (const struct slot *slot = store->slots; slot; slot = slot->hh.next)
        if (slot->entry->unwritten.size)
            APPEND(refused.items, refused.count, shared_ref(slot->entry));
    for (size_t i = 0; i < refused.count; i++) {
        CLEANUP(incident_clear) struct incident incident = { 0 };
        if (incident_unpack(&refused.items[i]->unwritten, &incident, &(struct error){ "" }))
            incident_store_put(store, &incident, now_unix_ns);
        if (*store->status.problem.text)
            return;
    }
}

void incident_store_tidy(struct incident_store *store, uint64_t now_unix_ns)
{
    drop_expired(store, now_unix_ns);
    if (store->folder)
        write_refused(store, now_unix_ns);
}

/* The lock is held only if it returns true. */
static bool lock_when_loaded(struct incident_store *store, struct error *error)
{
    struct timespec deadline = to_timespec(monotonic_ns() + LONGEST_WAIT);
    pthread_mutex_lock(&store->lock);
    while (!store->is_loaded && pthread_cond_timedwait(&store->loaded, &store->lock, &deadline) == 0)
        continue;
    if (store->is_loaded)
        return true;
    pthread_mutex_unlock(&store->lock);
    return fail(error, "the incidents are still being read from %s", store->folder ?: "memory");
}

bool incident_store_list(struct incident_store *store, struct incident_entries *ret, struct error *error)
{
    if (!lock_when_loaded(store, error))
        return false;
    for (const struct slot *slot = store->slots; slot; slot = slot->hh.next)
        if (slot->entry->summary)
            APPEND(ret->items, ret->count, shared_ref(slot->entry));
    pthread_mutex_unlock(&store->lock);
    return true;
}

static enum incident_outcome read_entry(const struct incident_store *store, const struct incident_entry *entry,
                                        struct incident *ret, struct error *error)
{
    CLEANUP(buffer_clear) struct buffer file = { 0 };
    int result = entry->unwritten.size ? 0 : incident_folder_read(store->folder, entry->id, MAX_INCIDENT_BYTES, &file);
    if (result == -ENOENT) {
        fail(error, "the file of the incident %s has been removed", entry->id);
        return INCIDENT_ABSENT;
    }
    if (result < 0) {
        errno = -result;
        fail(error, "cannot read the file of the incident %s: %m", entry->id);
        return INCIDENT_UNAVAILABLE;
    }
    struct error damage = { "it holds another incident" };
    if (incident_unpack(entry->unwritten.size ? &entry->unwritten : &file, ret, &damage) &&
        text_equal(json_text_at(ret->record, "id"), entry->id))
        return INCIDENT_FOUND;
    incident_clear(ret);
    fail(error, "cannot use the file of the incident %s: %s", entry->id, damage.text);
    return INCIDENT_DAMAGED;
}

enum incident_outcome incident_store_get(struct incident_store *store, const char *id, struct incident *ret,
                                         struct error *error)
{
    if (!lock_when_loaded(store, error))
        return INCIDENT_UNAVAILABLE;
    const struct slot *slot = find_slot(store, id);
    AUTO_UNREF const struct incident_entry *entry = slot ? shared_ref(slot->entry) : NULL;
    pthread_mutex_unlock(&store->lock);
    if (entry)
        return read_entry(store, entry, ret, error);
    fail(error, "no incident has the id %s; one is kept for at most %s%s", id, duration_format(store->keep_ns).text,
         store->folder ? "" : ", and without a state folder only until clrwatch ends");
    return INCIDENT_ABSENT;
}

struct incident_store_status incident_store_status(struct incident_store *store)
{
    pthread_mutex_lock(&store->lock);
    struct incident_store_status status = store->status;
    pthread_mutex_unlock(&store->lock);
    return status;
}

struct incident_store *incident_store_new(const char *state_folder, uint64_t keep_ns, uint64_t max_bytes)
{
    struct incident_store *store = must_zalloc(sizeof *store);
    *store = (struct incident_store){ .folder = *state_folder ? must_format("%s/incidents", state_folder) : NULL,
                                      .keep_ns = keep_ns,
                                      .max_bytes = max_bytes,
                                      .lock = PTHREAD_MUTEX_INITIALIZER };
    pthread_condattr_t attributes;
    pthread_condattr_init(&attributes);
    pthread_condattr_setclock(&attributes, CLOCK_MONOTONIC);
    pthread_cond_init(&store->loaded, &attributes);
    pthread_condattr_destroy(&attributes);
    return store;
}

void incident_store_free(struct incident_store *store)
{
    HASH_RELEASE_ALL(store->slots, free_slot);
    pthread_cond_destroy(&store->loaded);
    free(store->folder);
    free(store);
}
