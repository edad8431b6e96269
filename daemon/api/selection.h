/* Which processes a word from a user means. It keeps no state, so any thread may call it. */
#pragma once

#include "stats/identity.h"

/* `wanted` is an id, a pid, or else a name, a service or SERVICE@VERSION, in any case or as a shell pattern. NULL means
 * every process. */
bool is_selected(const struct identity *identity, const char *wanted);
