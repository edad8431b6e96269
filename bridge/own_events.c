#include "own_events.h"

#include "deliver.h"
#include "providers.h"
#include "tracer.h"

/* Written as an ABI 0 provider, so that they take the same road as the runtime's. */
static const struct abi0_field process_start_fields[] = {
    { .name = "enable_event_log", .kind = ABI0_STRING, .string_encoding = lttng_ust_string_encoding_UTF8 },
    { .name = "lttng_config", .kind = ABI0_STRING, .string_encoding = lttng_ust_string_encoding_UTF8 },
};

static const struct abi0_event process_start_source = {
    .name = "clrwatch:process_start",
    .fields = process_start_fields,
    .field_count = sizeof process_start_fields / sizeof process_start_fields[0],
    .signature = "const char *, enable_event_log, const char *, lttng_config",
};

static const struct abi0_field verbose_gc_fields[] = {
    { .name = "held", .kind = ABI0_INTEGER, .integer = { .bits = 32, .base = 10 } },
};

static const struct abi0_event verbose_gc_source = {
    .name = "clrwatch:verbose_gc",
    .fields = verbose_gc_fields,
    .field_count = sizeof verbose_gc_fields / sizeof verbose_gc_fields[0],
    .signature = "uint32_t, held",
};

static const struct abi0_event *const sources[] = { &process_start_source, &verbose_gc_source };

static const struct abi0_provider provider = {
    .name = "clrwatch",
    .events = sources,
    .event_count = sizeof sources / sizeof sources[0],
    .major = ABI0_PROVIDER_MAJOR,
};

/* Set before any site is on. */
static const struct event *process_start;
static const struct event *verbose_gc;

void own_events_register(void)
{
    if (!providers_add(&provider))
        return;
    process_start = providers_find_event(process_start_source.name);
    verbose_gc = providers_find_event(verbose_gc_source.name);
}

static void fire(const struct event *event, const uint64_t *slots)
{
    if (!event)
        return;
    /* The lock nests, so an observer may come here from inside a site. */
    tracer.read_lock();
    deliver(event, (const char *)slots, __builtin_return_address(0));
    tracer.read_unlock();
}

void own_events_fire_process_start(const char *enable_event_log, const char *lttng_config)
{
    fire(process_start, (const uint64_t[]){ (uintptr_t)enable_event_log, (uintptr_t)lttng_config });
}

void own_events_fire_verbose_gc(uint32_t held)
{
    fire(verbose_gc, (const uint64_t[]){ held });
}
