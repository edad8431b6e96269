/* How large a local process's managed heap is, and how much more memory it can take without being killed. All comes
 * from the kernel, so asking costs the runtime nothing. It keeps no state; any thread that may block can call it. */
#pragma once

#include "common/base.h"

struct heap_extent {
    uint64_t committed_bytes; /* by the GC; 0 if its mappings cannot be told from the others */
    uint64_t used_bytes;      /* at most; garbage is included */
};

struct heap_extent heap_extent_of(uint32_t pid);

/* Whether it may lack the room that the start of a session takes. A limit of 0 is none. */
bool heap_is_exhausted(struct heap_extent heap, uint64_t limit);

struct headroom {
    uint64_t bytes;        /* the least that the host, its cgroup and those above it have left */
    uint64_t cgroup_limit; /* the smallest, or 0 */
};

struct headroom headroom_of(uint32_t pid);
