#include "capture/samples.h"

#include "capture/il_map.h"
#include "clr/packed.h"
#include "common/clock.h"
#include "config/profile.h"
#include "stats/exceptions.h"
#include "stats/names.h"

#define MAX_DISTINCT 20000
#define MAX_RUNDOWN_BYTES (96 * MIB)
#define MAX_IL_MAP_BYTES (32 * MIB) /* apart, so that they never cost a name */

enum { EVENT_SAMPLE = 0, EVENT_ALLOCATION_TICK = 10, EVENT_EXCEPTION = 80, EVENT_JIT_START = 145 };
enum { RUNDOWN_METHOD = 144, RUNDOWN_END = 146, RUNDOWN_IL_MAP = 150, RUNDOWN_MODULE = 154, RUNDOWN_RUNTIME = 187 };
enum { SAMPLE_IN_MANAGED_CODE = 2 };

#define X(name, spelling, unit, keyword) spelling,
const char *const stack_kind_names[] = { STACK_KINDS(X) NULL };
#undef X
#define X(name, spelling, unit, keyword) unit,
const char *const stack_kind_units[] = { STACK_KINDS(X) };
#undef X
#define X(name, spelling, unit, keyword) keyword,
const uint64_t stack_kind_keywords[] = { STACK_KINDS(X) };
#undef X

static void add_stack(struct samples *samples, struct cursor stack, uint64_t thread, bool is_managed, double weight)
{
    uint64_t key[2 + MAX_STACK_DEPTH] = { thread, is_managed };
    size_t depth = MIN(stack.size / sizeof *key, MAX_STACK_DEPTH), key_size = (2 + depth) * sizeof *key;
    memcpy(key + 2, stack.data, depth * sizeof *key);
    struct sample *sample;
    HASH_FIND(hh, samples->table, key, key_size, sample);
    if (!sample && HASH_COUNT(samples->table) == MAX_DISTINCT) {
        samples->events_left_out++;
        return;
    }
    if (!sample) {
        sample = arena_zalloc(&samples->arena, sizeof *sample + depth * sizeof *key);
        *sample = (struct sample){ .depth = depth, .thread = thread, .is_managed = is_managed };
        memcpy(sample->addresses, key + 2, depth * sizeof *key);
        HASH_ADD(hh, samples->table, thread, key_size, sample);
    }
    sample->weight += weight;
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
    static const uint32_t ids[] = { EVENT_JIT_START, EVENT_EXCEPTION, EVENT_ALLOCATION_TICK, EVENT_SAMPLE };
    struct samples *samples = context;
    struct cursor payload = event->payload;
    if (event->provider == PROVIDER_RUNDOWN)
        add_to_rundown(samples, event);
    if (event->provider != (samples->kind == STACKS_CPU ? PROVIDER_SAMPLES : PROVIDER_RUNTIME) ||
        event->id != ids[samples->kind])
        return;
    if (samples->kind == STACKS_CPU) {
        add_stack(samples, event->stack, event->thread, cursor_u32(&payload) == SAMPLE_IN_MANAGED_CODE, 1);
    } else if (samples->kind == STACKS_ALLOCATIONS) {
        cursor_take(&payload, 10); /* a 32-bit amount, the kind and the instance */
        add_stack(samples, event->stack, 0, false, (double)cursor_u64(&payload));
    } else if (samples->kind == STACKS_EXCEPTIONS) {
        count_exception(samples, payload);
        add_stack(samples, event->stack, 0, false, 1);
    } else if (is_wanted_compilation(samples, event)) {
        add_stack(samples, event->stack, 0, false, 1);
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

/* A sample outside managed code is usually a wait. But it may be native work, and some runtimes report nothing else,
 * so such samples are dropped only if the others can explain the thread's CPU time. */
void samples_weigh_by_cpu(struct samples *samples, const struct id_map *cpu_ns_by_thread, uint64_t wall_ns)
{
    CLEANUP(id_map_clear) struct id_map all = { 0 };
    CLEANUP(id_map_clear) struct id_map managed = { 0 };
    for (const struct sample *sample = samples->table; sample; sample = sample->hh.next)
        if (sample->thread) {
            *id_map_add(&all, sample->thread, SIZE_MAX) += (uint64_t)sample->weight;
            *id_map_add(&managed, sample->thread, SIZE_MAX) += sample->is_managed ? (uint64_t)sample->weight : 0;
        }
    for (struct sample *sample = samples->table; sample; sample = sample->hh.next) {
        double cpu_ns = (double)value_of(cpu_ns_by_thread, sample->thread);
        double count = (double)MAX(1, value_of(&all, sample->thread));
        double managed_count = (double)value_of(&managed, sample->thread);
        bool takes_managed = managed_count > 0 && 2 * managed_count / count >= cpu_ns / (double)wall_ns;
        sample->weight *= takes_managed ? (double)sample->is_managed / managed_count : 1 / count;
        sample->weight *= cpu_ns / MICROSECOND;
    }
}

void samples_clear(struct samples *samples)
{
    HASH_CLEAR(hh, samples->table);
    topk_clear(&samples->exception_types);
    id_map_clear(&samples->il_maps);
    free(samples->rundown);
    arena_clear(&samples->arena);
}
