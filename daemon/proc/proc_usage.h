/* What /proc says of a local process now. For any thread. */
#pragma once

#include "proc/proc.h"
#include "stats/identity.h"

struct proc_usage {
    uint64_t parent, uid, threads;
    unsigned bits; /* 0 if unknown */
    uint64_t started_ns, user_ns, system_ns;
    uint64_t resident_bytes;
    bool has_io; /* which only its own user, or root, may read */
    uint64_t read_bytes, written_bytes;
    char unit[256], container_id[65]; /* empty if it has none */
};

/* False unless the process is local and still there. */
bool proc_usage_read(const struct identity *identity, struct proc_usage *ret);

/* From the text of /proc/PID/cgroup. */
void proc_usage_take_cgroups(struct proc_usage *usage, char *cgroups);
