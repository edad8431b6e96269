/* The source that reads a recording, as fast as the workers take it. Damage that leaves something to read is logged as
 * a warning. The reader owns the source, and runs it on its thread. */
#pragma once

#include "ingest/reader.h"

/* Adds the source to the reader. False if no trace at that path can be read. */
bool replay_open(struct reader *reader, const char *path, struct error *error);
