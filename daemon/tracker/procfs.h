/* Finds a traced process in /proc, and reads what its events do not say. It keeps no state. The worker that owns the
 * process calls it once, and the descriptor that it returns is the caller's. */
#pragma once

#include "stats/coverage.h"
#include "stats/identity.h"

enum presence {
    PRESENCE_UNCHECKED,
    PRESENCE_FOUND,
    PRESENCE_ABSENT, /* we would see it if it were there */
    PRESENCE_HIDDEN, /* another host, a namespace out of our sight, or no permission */
};

/* If found, fills in what it can of the identity and the keywords, and returns a descriptor that becomes readable when
 * the process ends. */
enum presence procfs_find(struct identity *identity, struct coverage *coverage, int *ret_pidfd);
