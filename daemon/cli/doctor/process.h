/* Checks whether a running .NET process can be traced, and whether clrwatch sees it.
 *
 * It keeps no state, borrows its arguments, and runs on the main thread.
 */
#pragma once

#include "cli/doctor/checklist.h"
#include "cli/doctor/facts.h"

void examine_process(struct checklist *list, const struct facts *facts, uint32_t pid);
void examine_all_processes(struct checklist *list, const struct facts *facts);
