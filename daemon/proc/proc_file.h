/* Reads a file of /proc/PID without ever waiting for good. The kernel makes a reader of cmdline, environ or maps wait
 * for the process's memory lock, of stat or io for an exec, and of exe for its file system, and no flag or signal ends
 * that wait. So a thread of its own reads, and is left behind if it takes too long. For any thread. */
#pragma once

#include "common/base.h"
#include "common/buffer.h"

/* Up to `limit` bytes, or fewer once `until`, if not NULL, has been read with the rest of its line. The caller clears
 * the buffer. It is empty if the file cannot be read, or not within a second. While such a read is still stuck, a
 * further one of the same file gives up at once. */
struct buffer proc_file_read(const char *path, size_t limit, const char *until);

/* How many reads of the calling thread have given up. If it has grown, an empty file does not mean an absent one. */
uint64_t proc_file_timeouts(void);
