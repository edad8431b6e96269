/* Keeps the list of this host's .NET processes, traced or not. A thread of its own looks for changes every second,
 * and publishes the list as an immutable block. The daemon owns it, and any thread may take the latest list. */
#pragma once

#include "discovery/local_process.h"
#include "discovery/obstacle.h"

struct discovered {
    struct local_process process;
    uint64_t diagnosed_ns;    /* on the monotonic clock; 0 in its first second or so, which many do not outlive */
    struct obstacle obstacle; /* as diagnose() gave it then */
};

/* A shared block. */
struct discoveries {
    uint64_t generation; /* 0 until the first search has ended; it grows with each change */
    const char *hidden;  /* a sentence about the processes that cannot be found; NULL if all can */
    size_t count;
    const struct discovered *items[]; /* shared blocks, in the order in which they were found */
};

struct discovery;

/* Its thread calls `on_traced` once for each process that turns out to be traced. */
struct discovery *discovery_start(void (*on_traced)(void *context, const struct local_process *process), void *context);
void discovery_stop(struct discovery *discovery); /* and frees it; accepts NULL */

/* A new reference, never NULL. */
const struct discoveries *discovery_list(struct discovery *discovery);

/* Whether it writes into LTTng's buffers, so that its silence only means that it is idle. */
static inline bool discovered_is_traced(const struct discovered *found)
{
    return found->diagnosed_ns && !found->obstacle.kind;
}
