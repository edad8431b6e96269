/* Asks the kernel how a process has ended that is not our child. It keeps no state, so any thread may call it. */
#pragma once

#include "common/base.h"

/* The status as wait() gives it, of a process that has ended. False if it is not to be had, or not yet. */
bool proc_exit_status(int pidfd, uint32_t pid, uint64_t start_ticks, int *ret);

#define HOST_OOM_FILE "/proc/vmstat"

/* The file that counts the kills for memory in one of these cgroups, as /proc/PID/cgroup lists them. The caller frees
 * it. NULL if there is none. */
char *proc_oom_file(const char *cgroups);

/* False if that file cannot be read. A cgroup's goes away with the cgroup. */
bool proc_oom_kills(const char *file, uint64_t *ret);
