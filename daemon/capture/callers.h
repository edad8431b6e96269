/* Finds the application's frame in each stack of a capture, and sums the stacks up by those frames. It runs on the
 * capture's thread, and all is borrowed. */
#pragma once

#include "capture/symbols.h"

/* The array that the API shows, the heaviest first. It may wait a few seconds for files, unless `cancel_fd` is
 * readable. `files` may be NULL, and then no caller has a line. */
json_t *callers_json(const struct samples *samples, struct symbols *symbols, const struct process_files *files,
                     int cancel_fd);
