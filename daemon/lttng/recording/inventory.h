/* Finds out whether files of a recorded trace are missing or cut short, which their own packets cannot tell. It
 * keeps no state, and runs on the thread that opens the recording. */
#pragma once

#include "lttng/recording/recording.h"

/* Notes a fault for each such file. It marks those that are cut short as damaged, and names a missing one in the
 * trace's `missing`. */
void inventory_check(struct recording *recording, struct recording_trace *trace);
