#include "verbose_gc.h"

#include <string.h>

#include "own_events.h"
#include "pins.h"

/* The values of the field `held` in clrwatch:verbose_gc. */
enum hold { HOLD_NONE = 0, HOLD_FOR_PINS = 1, HOLD_FOR_KEYWORDS = 2, HOLD_FOR_TYPE_NAMES = 3 };

enum {
    /* The profile `standard` has this keyword, and `light` does not. */
    KEYWORD_EXCEPTION = 0x8000,

    /* The runtime formats a name by recursion, on the stack of the allocating thread. */
    MAX_TYPE_NAME_BYTES = 8192,
    MAX_TYPE_NAME_DEPTH = 64,

    OLDEST_GENERATION = 2,
    COLLECTION_TYPE_BLOCKING = 0,

    /* In the packed payload of GCHeapStats_V1 and _V2. */
    PINNED_OBJECTS_OFFSET = 80,
    HANDLES_OFFSET = 88,
};

/* Any thread may use these three, atomically. */
static enum hold hold;
static struct abi0_site *switch_site;
static const struct event *switch_event;

/* The collector's own lock guards these. */
static struct pins pins;
static bool collection_is_full_and_blocking;

static enum hold current_hold(void)
{
    return __atomic_load_n(&hold, __ATOMIC_RELAXED);
}

static bool change_hold(enum hold from, enum hold to)
{
    return __atomic_compare_exchange_n(&hold, &from, to, false, __ATOMIC_RELAXED, __ATOMIC_RELAXED);
}

static void update_switch(void)
{
    /* Both pair with verbose_gc_set_switch(). The site can stay the same while the event changes. */
    struct abi0_site *site = __atomic_load_n(&switch_site, __ATOMIC_ACQUIRE);
    const struct event *event = __atomic_load_n(&switch_event, __ATOMIC_ACQUIRE);
    if (!site || !event)
        return;
    bool is_wanted = __atomic_load_n(&event->shadow.state, __ATOMIC_RELAXED);
    __atomic_store_n(&site->state, is_wanted && current_hold() == HOLD_NONE, __ATOMIC_RELAXED);
}

/* Returns the field's first slot, or NULL if this runtime's event has no such field. */
static const uint64_t *find_field(const struct event *event, const char *slots, const char *name, enum abi0_kind kind)
{
    const uint64_t *slot = (const uint64_t *)slots;
    for (uint32_t i = 0; i < event->field_count; i++) {
        const struct abi0_field *field = &event->source->fields[i];
        if (field->kind == kind && strcmp(field->name, name) == 0)
            return slot;
        slot += field->kind == ABI0_ARRAY || field->kind == ABI0_SEQUENCE ? 2 : 1;
    }
    return NULL;
}

static void observe_collection_start(const struct event *event, const char *slots)
{
    const uint64_t *generation = find_field(event, slots, "Depth", ABI0_INTEGER);
    const uint64_t *type = find_field(event, slots, "Type", ABI0_INTEGER);
    collection_is_full_and_blocking =
        generation && type && *generation == OLDEST_GENERATION && *type == COLLECTION_TYPE_BLOCKING;

    /* A hold ends only here, where the ticks resume, so that no reader counts on them too early. */
    if (!pins.are_many && change_hold(HOLD_FOR_PINS, HOLD_NONE))
        own_events_fire_verbose_gc(HOLD_NONE);
    update_switch();
}

static void observe_heap_stats(const struct event *event, const char *slots)
{
    struct collection collection = { .is_full_and_blocking = collection_is_full_and_blocking };
    collection_is_full_and_blocking = false;

    const uint64_t *size_and_bytes = find_field(event, slots, "__data__", ABI0_SEQUENCE);
    if (size_and_bytes && size_and_bytes[0] >= HANDLES_OFFSET + sizeof collection.handles) {
        const char *payload = (const char *)size_and_bytes[1];
        memcpy(&collection.pinned_objects, payload + PINNED_OBJECTS_OFFSET, sizeof collection.pinned_objects);
        memcpy(&collection.handles, payload + HANDLES_OFFSET, sizeof collection.handles);
        pins_update(&pins, &collection);
    }
    if (pins.are_many)
        change_hold(HOLD_NONE, HOLD_FOR_PINS);

    /* Repeated, for a session that began after the hold. */
    enum hold reason = current_hold();
    if (reason != HOLD_NONE)
        own_events_fire_verbose_gc(reason);
    /* A process without the collector's keyword fires no GCStart_V2. */
    update_switch();
}

static bool is_costly_type_name(const char *name)
{
    int depth = 0;
    for (size_t i = 0; name[i]; i++) {
        depth += (name[i] == '[') - (name[i] == ']');
        if (depth > MAX_TYPE_NAME_DEPTH || i >= MAX_TYPE_NAME_BYTES)
            return true;
    }
    return false;
}

/* Nothing tells when such a type is out of use, so this hold lasts as long as the process. */
static void observe_allocation_tick(const struct event *event, const char *slots)
{
    const uint64_t *name = find_field(event, slots, "TypeName", ABI0_STRING);
    if (!name || !*name || !is_costly_type_name((const char *)*name))
        return;
    if (__atomic_exchange_n(&hold, HOLD_FOR_TYPE_NAMES, __ATOMIC_RELAXED) != HOLD_FOR_TYPE_NAMES)
        own_events_fire_verbose_gc(HOLD_FOR_TYPE_NAMES);
}

static const struct needed_event {
    const char *name;
    event_observer *observer;
} needed_events[] = {
    { "DotNETRuntime:GCStart", NULL }, /* never fires, but the collector fires nothing while it is off */
    { "DotNETRuntime:GCStart_V2", observe_collection_start },
    { "DotNETRuntime:GCHeapStats_V1", observe_heap_stats },
    { "DotNETRuntime:GCHeapStats_V2", observe_heap_stats },
    { "DotNETRuntime:GCAllocationTick_V3", observe_allocation_tick },
    { "DotNETRuntime:GCAllocationTick_V4", observe_allocation_tick },
};

static const struct needed_event *find_needed_event(const char *name)
{
    /* That hold never ends, so there is nothing to observe. */
    if (current_hold() == HOLD_FOR_KEYWORDS)
        return NULL;
    for (size_t i = 0; i < sizeof needed_events / sizeof needed_events[0]; i++)
        if (strcmp(name, needed_events[i].name) == 0)
            return &needed_events[i];
    return NULL;
}

void verbose_gc_start(uint64_t keywords)
{
    if (!(keywords & KEYWORD_EXCEPTION) && change_hold(HOLD_NONE, HOLD_FOR_KEYWORDS))
        own_events_fire_verbose_gc(HOLD_FOR_KEYWORDS);
}

bool verbose_gc_needs(const char *name)
{
    return find_needed_event(name) != NULL;
}

void verbose_gc_observe(struct event *event)
{
    const struct needed_event *needed = find_needed_event(event->source->name);
    if (needed)
        __atomic_store_n(&event->observer, needed->observer, __ATOMIC_RELAXED);
}

void verbose_gc_set_switch(struct abi0_site *site, const struct event *event)
{
    __atomic_store_n(&switch_event, event, __ATOMIC_RELEASE);
    __atomic_store_n(&switch_site, site, __ATOMIC_RELEASE);
    update_switch();
}
