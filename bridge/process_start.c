#include "process_start.h"

#include <stdlib.h>

#include "deliver.h"
#include "providers.h"
#include "tracer.h"

/* Written as an ABI 0 provider, so that it takes the same road as the runtime's. */
static const struct abi0_field fields[] = {
    { .name = "enable_event_log", .kind = ABI0_STRING, .string_encoding = lttng_ust_string_encoding_UTF8 },
    { .name = "lttng_config", .kind = ABI0_STRING, .string_encoding = lttng_ust_string_encoding_UTF8 },
};

static const struct abi0_event process_start = {
    .name = "clrwatch:process_start",
    .fields = fields,
    .field_count = sizeof fields / sizeof fields[0],
    .signature = "const char *, enable_event_log, const char *, lttng_config",
};

static const struct abi0_event *const events[] = { &process_start };

static const struct abi0_provider provider = {
    .name = "clrwatch",
    .events = events,
    .event_count = sizeof events / sizeof events[0],
    .major = ABI0_PROVIDER_MAJOR,
};

/* Like the runtime, takes an empty variable for an unset one. */
static const char *runtime_setting(const char *name, const char *older_name)
{
    const char *value = getenv(name);
    if (!value || !*value)
        value = getenv(older_name);
    return value ? value : "";
}

void process_start_announce(void)
{
    static bool announced;
    if (announced)
        return;
    announced = true;

    const struct event *event = providers_add(&provider) ? providers_find_event(process_start.name) : NULL;
    if (!event)
        return;

    const char *slots[] = {
        runtime_setting("DOTNET_EnableEventLog", "COMPlus_EnableEventLog"),
        runtime_setting("DOTNET_LTTngConfig", "COMPlus_LTTngConfig"),
    };
    tracer.read_lock();
    deliver(event, (const char *)slots, __builtin_return_address(0));
    tracer.read_unlock();
}
