/* Lists the files of a folder or an archive, and finds the traces among them. It blocks the calling thread, for as long
 * as an archive takes to unpack. */
#pragma once

#include "lttng/recording/recording.h"

/* The caller frees it. NULL if there is no trace at that path. */
struct recording *recording_open(const char *path, struct error *error);
