/* The limits that a process's cgroups set on its memory and CPU, in version 1 or 2. Cgroups nest, and the limit of any
 * of them holds. `cgroups` is the text of /proc/PID/cgroup, and `root` is where they are mounted. Any thread may call
 * these. */
#pragma once

#include "common/id_map.h"

#define CGROUP_ROOT "/sys/fs/cgroup"

struct cgroup_memory {
    bool has_usage;
    uint64_t used_bytes;     /* less the cached files, which the kernel drops before it kills */
    uint64_t limit_bytes;    /* of the cgroup with the least room left, whose usage that is; 0 if none has one */
    uint64_t smallest_bytes; /* the smallest of the limits, or 0 */
};

struct cgroup_memory cgroup_memory_read(const char *root, const char *cgroups);

/* The sums run from the first reading. Each reading adds what the most throttled cgroup has gained, since the same wait
 * may count at several levels. A zeroed struct is empty. */
struct cgroup_cpu {
    uint64_t limit_ns; /* in each second, by the smallest quota; 0 if there is none */
    uint64_t throttled_ns, exhausted_ns;
    struct id_map throttled_by_folder, periods_by_folder; /* at the last reading */
};

void cgroup_cpu_read(struct cgroup_cpu *cpu, const char *root, const char *cgroups);
void cgroup_cpu_clear(struct cgroup_cpu *cpu);
