/* Reads what a local process uses of the machine at this moment. It keeps no state, so any thread may call it. */
#pragma once

#include "proc/proc.h"

struct proc_usage {
    uint64_t parent, uid, threads;
    uint64_t started_ns, user_ns, system_ns;
    uint64_t resident_bytes, virtual_bytes, minor_faults, major_faults;
    bool has_io; /* which only its own user, or root, may read */
    uint64_t read_bytes, written_bytes;

    /* proc_usage_describe() adds these. */
    unsigned bits;                    /* 0 if unknown */
    char unit[256], container_id[65]; /* empty if it has none */
};

/* Reads the process that had this pid at `alive_ns`, on the monotonic clock. False if it has ended since, and for a pid
 * of 0, which stands for a process that is not local. */
bool proc_usage_read(uint32_t pid, uint64_t alive_ns, struct proc_usage *ret);

/* Adds what stays the same, to a usage that has been read. */
void proc_usage_describe(uint32_t pid, struct proc_usage *usage);

/* From the text of /proc/PID/cgroup. */
void proc_usage_take_cgroups(struct proc_usage *usage, const char *cgroups);
