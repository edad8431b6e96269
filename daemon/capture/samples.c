#include "capture/samples.h"

#include "capture/il_map.h"
#include "clr/packed.h"
#include "config/profile.h"
#include "stats/exceptions.h"
#include "stats/names.h"

#define MAX_DISTINCT 20000
#define MAX_RUNDOWN_BYTES (96 * MIB)
#define MAX_IL_MAP_BYTES (32 * MIB) /* apart, so that they never cost a name */

enum { EVENT_ALLOCATION_TICK = 10, EVENT_EXCEPTION = 80, EVENT_JIT_START = 145 };
enum { RUNDOWN_METHOD = 144, RUNDOWN_END = 146, RUNDOWN_IL_MAP = 150, RUNDOWN_MODULE = 154, RUNDOWN_RUNTIME = 187 };

#define X(name, spelling, unit, keyword) spelling,
const char *const stack_kind_names[] = { STACK_KINDS(X) NULL };
#undef X
#define X(name, spelling, unit, keyword) unit,
const char *const stack_kind_units[] = { STACK_KINDS(X) };
#undef X
#define X(name, spelling, unit, keyword) keyword,
const uint64_t stack_kind_keywords[] = { STACK_KINDS(X) };
#undef X

struct sample *samples_add_stack(struct samples *samples, struct cursor stack, uint64_t thread, double weight)
{
    uint64_t key[1 + MAX_STACK_DEPTH] = { thread };
    size_t depth = MIN(stack.size / sizeof *key, MAX_STACK_DEPTH), key_size = (1 + depth) * sizeof *key;
    memcpy(key + 1, stack.data, depth * sizeof *key);
    struct sample *sample;
    HASH_FIND(hh, samples->table, key, key_size, sample);
    if (!sample && HASH_COUNT(samples->table) == MAX_DISTINCT) {
        samples->events_left_out++;
        return NULL;
    }
    if (!sample) {
        sample = arena_zalloc(&samples->arena, sizeof *sample + depth * sizeof *key);
        *sample = (struct sample){ .depth = depth, .thread = thread };
        memcpy(sample->addresses, key + 1, depth * sizeof *key);
        HASH_ADD(hh, samples->table, thread, key_size, sample);
    }
    sample->weight += weight;
    return sample;
}

static bool is_wanted_compilation(const struct samples *samples, const struct nettrace_event *event)
{
    char space[16], name[16];
    struct cursor payload = event->payload;
    cursor_take(&payload, 24); /* two ids, the token and the IL size */
    TEXT_DECODE(space, cursor_utf16(&payload));
    TEXT_DECODE(name, cursor_utf16(&payload));
    if (samples->compilations == ALL_COMPILATIONS)
        return true;
    bool is_dynamic = text_equal(space, "dynamicClass");
    return event->stack.size && !text_starts_with(name, "IL_STUB_") &&
           is_dynamic == (samples->compilations == DYNAMIC_COMPILATIONS);
}

static void count_exception(struct samples *samples, struct cursor payload)
{
    AUTO_FREE char *type = text_decoded(cursor_utf16(&payload), MAX_TABLE_NAME);
    struct topk_row *row = count_name(&samples->exception_types, raw_text_of(type), 0, MAX_EXCEPTION_TYPES);
    row->sample = row->sample ?: text_decoded(cursor_utf16(&payload), MAX_TABLE_NAME);
}

static struct cursor keep_payload(struct samples *samples, struct cursor payload)
{
    return cursor_over(memcpy(arena_zalloc(&samples->arena, payload.size), payload.data, payload.size), payload.size);
}

static void keep_il_map(struct samples *samples, struct cursor payload)
{
    samples->last_il_map = NULL;
    samples->il_map_bytes += sizeof payload + payload.size;
    if (samples->il_map_bytes > MAX_IL_MAP_BYTES)
        return;
    samples->last_il_map = arena_zalloc(&samples->arena, sizeof payload);
    *samples->last_il_map = keep_payload(samples, payload);
}

/* Each tier of a method has its own code and map under one id, so only their order tells which belong together. */
static void pair_with_il_map(struct samples *samples, const struct clr_method *method)
{
    if (samples->last_il_map && il_map_method(*samples->last_il_map) == method->id && method->address)
        *id_map_add(&samples->il_maps, method->address, SIZE_MAX) = (uintptr_t)samples->last_il_map;
    samples->last_il_map = NULL;
}

static void keep_listed(struct samples *samples, struct cursor payload, enum clr_kind kind,
                        void (*unpack)(struct cursor *, struct clr_event *))
{
    struct clr_event found = { .kind = kind };
    samples->rundown_bytes += sizeof found + payload.size;
    if (samples->rundown_bytes > MAX_RUNDOWN_BYTES)
        return;
    struct cursor copy = keep_payload(samples, payload);
    unpack(&copy, &found);
    if (copy.overrun)
        return;
    APPEND(samples->rundown, samples->rundown_count, found);
    if (kind == CLR_METHOD_LOAD)
        pair_with_il_map(samples, &found.method);
}

static void add_to_rundown(struct samples *samples, const struct nettrace_event *event)
{
    if (event->id == RUNDOWN_METHOD)
        keep_listed(samples, event->payload, CLR_METHOD_LOAD, clr_unpack_method);
    else if (event->id == RUNDOWN_MODULE)
        keep_listed(samples, event->payload, CLR_MODULE_LOAD, clr_unpack_module);
    else if (event->id == RUNDOWN_RUNTIME)
        keep_listed(samples, event->payload, CLR_RUNTIME_START, clr_unpack_runtime_start);
    else if (event->id == RUNDOWN_IL_MAP)
        keep_il_map(samples, event->payload);
    else if (event->id == RUNDOWN_END)
        samples->has_whole_rundown = samples->rundown_bytes <= MAX_RUNDOWN_BYTES;
}

void samples_add(void *context, const struct nettrace_event *event)
{
    struct samples *samples = context;
    struct cursor payload = event->payload;
    if (event->provider == PROVIDER_RUNDOWN)
        add_to_rundown(samples, event);
    if (event->provider != PROVIDER_RUNTIME)
        return;
    if (samples->kind == STACKS_ALLOCATIONS && event->id == EVENT_ALLOCATION_TICK) {
        cursor_take(&payload, 10); /* a 32-bit amount, the kind and the instance */
        samples_add_stack(samples, event->stack, 0, (double)cursor_u64(&payload));
    } else if (samples->kind == STACKS_EXCEPTIONS && event->id == EVENT_EXCEPTION) {
        count_exception(samples, payload);
        samples_add_stack(samples, event->stack, 0, 1);
    } else if (samples->kind == STACKS_JIT && event->id == EVENT_JIT_START && is_wanted_compilation(samples, event)) {
        samples_add_stack(samples, event->stack, 0, 1);
    }
}

static uint64_t value_of(const struct id_map *map, uint64_t id)
{
    const uint64_t *value = id_map_find(map, id);
    return value ? *value : 0;
}

struct cursor samples_il_map(const struct samples *samples, uint64_t method_address)
{
    const struct cursor *map = (const struct cursor *)(uintptr_t)value_of(&samples->il_maps, method_address);
    return map ? *map : cursor_over("", 0);
}

void samples_clear(struct samples *samples)
{
    HASH_CLEAR(hh, samples->table);
    topk_clear(&samples->exception_types);
    id_map_clear(&samples->il_maps);
    free(samples->rundown);
    arena_clear(&samples->arena);
}
