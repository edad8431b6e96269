/* Checks what every process depends on: clrwatch, LTTng's daemons, the session, and room on the disk and in memory.
 *
 * It keeps no state, borrows its arguments, and runs on the main thread.
 */
#pragma once

#include "cli/doctor/checklist.h"
#include "cli/doctor/facts.h"

/* `no_answer` says why the facts hold no status, and is read only then. */
void examine_host(struct checklist *list, const struct facts *facts, const struct error *no_answer);
