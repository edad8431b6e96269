/* Adds to a report the code that causes its storms, if the recording is a .nettrace, which has stacks. The main thread
 * calls it, once the recording has been read. */
#pragma once

#include "cli/report_summary.h"

void report_add_callers(struct report_summary *summary, struct engine *engine, const char *path);
