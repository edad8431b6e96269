/* Which processes a word on the command line means. These keep no state, and run on the main thread. */
#pragma once

#include "stats/identity.h"

/* `wanted` is an id, a pid, or a name or shell pattern in any case. NULL means every process. */
bool is_selected(const struct identity *identity, const char *wanted);

/* Logs a line with the words that would select it. */
void log_candidate(const struct identity *identity);
