/* The threads of a local process, and what the scheduler has counted for them. Any thread may call these. */
#pragma once

#include "common/id_map.h"

/* In the order of /proc. The caller frees the list. */
uint32_t *proc_threads_list(uint32_t pid, size_t *ret_count);

/* The kernel counts these for each thread, and forgets them when it ends. So the sums keep what a thread had when it
 * was last read. A zeroed struct is empty. */
struct scheduler_sums {
    uint64_t wait_ns, switches;
    struct id_map waits, switches_by_thread; /* at the last reading */
};

/* Brings the sums up to date, at the cost of one file for each thread. False if the kernel does not count. */
bool scheduler_sums_read(struct scheduler_sums *sums, uint32_t pid);
void scheduler_sums_clear(struct scheduler_sums *sums);
