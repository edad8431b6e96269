/* Checks that clrwatch's user may control root's session daemon, which takes the group `tracing`.
 *
 * It keeps no state, borrows its arguments, and runs on the main thread.
 */
#pragma once

#include "cli/doctor/checklist.h"
#include "cli/doctor/facts.h"

/* Of the daemon, or of this user if there is none. Returns the command that mends a problem, which the caller frees,
 * or NULL if it has found none. */
char *examine_group(struct checklist *list, const struct facts *facts);
