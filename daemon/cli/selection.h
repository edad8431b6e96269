/* Which processes a word on the command line means. These keep no state, and run on the main thread. */
#pragma once

#include "stats/identity.h"

/* `wanted` is an id, a pid, or else a name, a service or SERVICE@VERSION, in any case or as a shell pattern. NULL means
 * every process. */
bool is_selected(const struct identity *identity, const char *wanted);

/* Logs a line with the words that would select it. */
void log_candidate(const struct identity *identity);
