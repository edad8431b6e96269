/* What /proc tells of one process of this host. It is a plain value, which any thread may read that can bear to wait
 * for /proc. */
#pragma once

#include "common/base.h"
#include "common/origin.h"

struct local_process {
    uint32_t host_pid;
    uint32_t pid;    /* as it sees itself */
    uint64_t pid_ns; /* 0 if that is another namespace than ours, and we may not read which */
    uint32_t uid;
    uint64_t start_ticks;
    uint64_t started_ns;  /* on the monotonic clock */
    bool is_readable;     /* we may read its mappings and its environment */
    struct origin origin; /* valid UTF-8; without what its variables say, unless it is readable */
};

/* For any process, whether it runs .NET or not. False if it has ended, or /proc does not answer for it. */
bool local_process_read(uint32_t host_pid, struct local_process *ret);

static inline const char *local_process_service(const struct local_process *process)
{
    return *process->origin.service ? process->origin.service : process->origin.application;
}
