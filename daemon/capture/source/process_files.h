/* Reads files as another process would find them: below its root, and only if its user may. clrwatch can have more
 * rights than the process, and the process chooses the paths. The object is a shared block (common/shared.h) that never
 * changes, so any thread may use it. A read waits for the file system, but never for a FIFO, a device or a lease. */
#pragma once

#include "common/base.h"
#include "common/buffer.h"

struct process_files;

/* Notes the process's root and user as they are now. NULL if it has gone, or is not ours to look into. */
struct process_files *process_files_open(uint32_t host_pid);

/* For a recording, whose paths may be of another machine: our own files, and where a path leads nowhere, the file of
 * the same name in that folder. */
struct process_files *process_files_of_recording(const char *folder);

/* The folder of its program, as it sees it; empty if that is unknown. */
const char *process_files_program_folder(const struct process_files *files);

/* Fills an empty buffer, which the caller clears. Returns 0 or a negative errno: EACCES if the process could not read
 * the file, EFBIG if it is over the limit, and ENODEV if it is not a regular file. */
int process_files_read(const struct process_files *files, const char *path, size_t max_bytes, struct buffer *out);

/* The same for a part of its program's file. A negative start counts from the end. */
int process_files_read_program(const struct process_files *files, int64_t start, size_t max_bytes, struct buffer *out);
