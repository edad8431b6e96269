/* The runtime's tracepoint sites, and how the tracer comes to switch them. Callers hold the registry lock. */
#pragma once

#include <stdbool.h>

#include "abi0.h"

/* Remembers one library's sites if they are valid. They stay off until sites_connect(). */
void sites_add(struct abi0_site *const *sites, int count);

/* Brings all sites up to date with the registered providers. Needs the tracer loaded. */
void sites_connect(void);

/* Switches a library's sites off and waits until no thread is inside one. Returns them, or NULL if never connected. */
const struct abi0_site *sites_remove(struct abi0_site *const *sites);
