/* The providers that are registered with the tracer. Callers hold the registry lock. */
#pragma once

#include "event.h"

/* Translates and registers a provider, without its unsafe and untranslatable events. Needs the tracer loaded. */
bool providers_add(const struct abi0_provider *source);

/* Returns false for a provider that was not added. Threads may still be inside its probes afterwards. */
bool providers_remove(const struct abi0_provider *source);

/* Finds an event by its "Provider:Event" name, or returns NULL. */
struct event *providers_find_event(const char *name);
