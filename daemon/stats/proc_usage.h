/* What /proc says of a local process now. Unlike the rest of this folder, it is for any thread. */
#pragma once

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

/* The start of /proc/PID/NAME, with a NUL after it. Returns its length, which is 0 on failure. */
size_t proc_read(uint32_t pid, const char *name, char *out, size_t size);

/* From the text of /proc/PID/cgroup. */
void proc_usage_take_cgroups(struct proc_usage *usage, char *cgroups);
