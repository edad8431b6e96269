/* Finds a traced process in /proc, and reads what its events do not say. It keeps no state. The worker that owns the
 * process calls each function once, and the descriptor that it returns is the caller's. */
#pragma once

#include "stats/coverage.h"
#include "stats/identity.h"

enum presence {
    PRESENCE_UNCHECKED,
    PRESENCE_FOUND,
    PRESENCE_ABSENT, /* we would see it if it were there */
    PRESENCE_HIDDEN, /* another host, a namespace out of our sight, or no permission */
};

/* If found, fills in its pid and its start on this host, and returns a descriptor that becomes readable when it ends.
 */
enum presence procfs_find(struct identity *identity, int *ret_pidfd);

/* For a process that was found: fills in what it can of the rest of the identity, and the keywords. `cgroups` is the
 * text of its file of that name. */
void procfs_inspect(struct identity *identity, struct coverage *coverage, const char *cgroups);
