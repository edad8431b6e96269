/* Finds the .NET processes of this host by the name of their finalizer thread. Unlike a process's mappings, the names
 * of its threads are open to every user, never block a reader, and are there in a single-file program too.
 *
 * The first search looks at every process. Later ones look only at the thread ids that the kernel has given out since,
 * so their cost does not depend on how many processes there are. The caller owns the state, and uses it on one thread.
 */
#pragma once

#include "common/base.h"

struct sighting {
    uint32_t pid, finalizer_tid;
};

/* Zero it before the first search. */
struct search {
    uint32_t last_ids[2]; /* the latest that had been given out at the search before, and at the one before that */
    uint64_t all_searched_ns;
};

/* Calls `found` for each process that may be new, and perhaps for some that were found before. */
void search_for_new(struct search *search, void (*found)(void *context, struct sighting sighting), void *context);

/* One of the early threads of that process whose name ends so; 0 if there is none, or it has no second thread. */
uint32_t search_thread_of(uint32_t pid, const char *suffix);

/* 0 if that is no .NET process. */
uint32_t search_finalizer_of(uint32_t pid);

/* False once the process has ended, or has executed another program. */
bool sighting_holds(struct sighting sighting);

/* A sentence about the processes that /proc does not show us, or NULL if it shows all. */
const char *search_blind_spot(void);
