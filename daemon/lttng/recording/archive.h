/* Unpacks a recording that comes as an archive. It keeps no state, and runs on the thread that opens the recording. */
#pragma once

#include "lttng/recording/recording.h"

/* Copies what could belong to a trace from a zip or tar into the recording's spool, and lists it. Entry names are only
 * ever labels, so none can reach the file system. What goes wrong is noted in the recording's faults. */
void archive_unpack(struct recording *recording, const char *path, bool can_reopen); /* a pipe cannot */

/* The same for an archive that is a file of another recording, which can be freed afterwards. */
void archive_unpack_held(struct recording *recording, struct recording *holder, struct recording_file *file);

bool is_archive_name(const char *path);
