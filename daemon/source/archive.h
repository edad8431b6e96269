#pragma once

#include "source/recording.h"

/* Copies what could belong to a trace from a zip or tar into the recording's spool, and lists it. Entry names are only
 * ever labels, so none can reach the file system. A fault ends the work and is noted in `damage`. */
void archive_unpack(struct recording *recording, const char *path);
