/* The source that reads a .nettrace file, as fast as the workers take it. The reader owns it, and runs it. */
#pragma once

#include "ingest/reader.h"

bool nettrace_source_open(struct reader *reader, const char *path, struct error *error);
