/* Which of this host's .NET processes send no events, and are not expected to. Any thread may work that out from the
 * latest discoveries and a roster. */
#pragma once

#include "discovery/discovery.h"
#include "tracker/workers.h"

struct unwatched_process {
    const struct local_process *process; /* borrowed from the discoveries */
    struct obstacle obstacle;            /* owned */
};

struct unwatched {
    struct unwatched_process *items; /* owned */
    size_t count;
};

struct unwatched unwatched_find(const struct discoveries *discoveries, const struct roster *roster, uint64_t now_ns);
void unwatched_clear(struct unwatched *unwatched);
