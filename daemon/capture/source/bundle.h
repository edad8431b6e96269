/* The assemblies inside a single-file application. It keeps no state, and any thread that may block can call it. */
#pragma once

#include "capture/source/process_files.h"

/* Fills an empty buffer. False if the program has no such file, or has it compressed. */
bool bundle_read(const struct process_files *files, const char *name, size_t max_bytes, struct buffer *out);
