#include "providers.h"

#include <stdlib.h>
#include <string.h>

#include "debug.h"
#include "tracer.h"
#include "translate.h"
#include "unsafe_events.h"

/* Not LTTNG_UST_PROVIDER_MAJOR: newer headers raise that, and older tracers refuse the higher number. */
enum { TRACER_PROVIDER_MAJOR = 3 };

struct provider {
    struct provider *next;
    const struct abi0_provider *source; /* borrowed from the runtime */
    struct lttng_ust_probe_desc description;
    struct lttng_ust_registered_probe *registration;

    /* Three owned lists of the same events, each description.nr_events long. */
    struct event **events;
    const struct lttng_ust_event_desc **event_descriptions;
    struct lttng_ust_tracepoint **shadows;
};

static struct provider *providers;

static void provider_free(struct provider *provider)
{
    for (unsigned i = 0; i < provider->description.nr_events; i++)
        translated_event_free(provider->events[i]);
    free(provider->events);
    free(provider->event_descriptions);
    free(provider->shadows);
    free(provider);
}

static struct provider *provider_new(const struct abi0_provider *source)
{
    struct provider *provider = calloc(1, sizeof *provider);
    if (!provider)
        return NULL;
    provider->source = source;
    provider->events = calloc(source->event_count, sizeof *provider->events);
    provider->event_descriptions = calloc(source->event_count, sizeof *provider->event_descriptions);
    provider->shadows = calloc(source->event_count, sizeof *provider->shadows);
    if (!provider->events || !provider->event_descriptions || !provider->shadows) {
        provider_free(provider);
        return NULL;
    }
    provider->description = (struct lttng_ust_probe_desc){
        .struct_size = sizeof provider->description,
        .provider_name = source->name,
        .event_desc = provider->event_descriptions,
        .major = TRACER_PROVIDER_MAJOR,
    };

    for (uint32_t i = 0; i < source->event_count; i++) {
        /* A trace that declared the event would let its reader take "never sent" for "never happened". */
        if (is_unsafe_event(source->events[i]->name)) {
            debug("refusing event %s: it can crash the runtime", source->events[i]->name);
            continue;
        }
        struct event *event = translate_event(source->events[i], &provider->description);
        if (!event) {
            debug("ignoring event %s: cannot translate it", source->events[i]->name);
            continue;
        }
        unsigned index = provider->description.nr_events++;
        provider->events[index] = event;
        provider->event_descriptions[index] = &event->description;
        provider->shadows[index] = &event->shadow;
    }
    return provider;
}

static bool provider_register(struct provider *provider)
{
    /* Shadows first, so that no site can be on while its listeners are unknown. */
    if (tracer.module_register(provider->shadows, (int)provider->description.nr_events) != 0)
        return false;
    provider->registration = tracer.probe_register(&provider->description);
    if (!provider->registration)
        tracer.module_unregister(provider->shadows);
    return provider->registration != NULL;
}

bool providers_add(const struct abi0_provider *source)
{
    struct provider *provider = provider_new(source);
    if (!provider) {
        debug("ignoring provider %s: out of memory", source->name);
        return false;
    }
    if (!provider_register(provider)) {
        debug("ignoring provider %s: the tracer refused it", source->name);
        provider_free(provider);
        return false;
    }
    provider->next = providers;
    providers = provider;
    debug("provider %s: %u of %u events bridged", source->name, provider->description.nr_events, source->event_count);
    return true;
}

bool providers_remove(const struct abi0_provider *source)
{
    struct provider **link = &providers;
    while (*link && (*link)->source != source)
        link = &(*link)->next;
    struct provider *provider = *link;
    if (!provider)
        return false;

    /* Not freed: other threads may be firing its events right now. */
    *link = provider->next;
    tracer.probe_unregister(provider->registration);
    tracer.module_unregister(provider->shadows);
    return true;
}

struct event *providers_find_event(const char *name)
{
    for (const struct provider *provider = providers; provider; provider = provider->next)
        for (unsigned i = 0; i < provider->description.nr_events; i++)
            if (strcmp(provider->events[i]->source->name, name) == 0)
                return provider->events[i];
    return NULL;
}
