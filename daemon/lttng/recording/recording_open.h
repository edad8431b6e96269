/* Lists the files of a folder or an archive, and finds the traces among them. It blocks the calling thread, for as long
 * as an archive takes to unpack. */
#pragma once

#include "lttng/recording/recording.h"

/* The caller frees it. A folder or archive with no trace and a single archive in it stands for that archive. NULL if
 * there is no trace at that path. */
struct recording *recording_open(const char *path, struct error *error);
