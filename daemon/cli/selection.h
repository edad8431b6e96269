/* Helps a user to choose a process on the command line. It keeps no state, and runs on the main thread. */
#pragma once

#include "api/selection.h"

/* Logs a line with the words that would select it. */
void log_candidate(const struct identity *identity);
