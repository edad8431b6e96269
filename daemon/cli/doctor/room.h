/* Explains why the bridge left a process untraced for want of descriptors, address space or shared memory.
 *
 * The bridge leaves its reason in the name of a mapping, clrwatch-untraced:RESOURCE:LEAST, which /proc shows. This
 * module keeps no state, borrows the checklist, and runs on the main thread.
 */
#pragma once

#include "cli/doctor/checklist.h"

/* If the bridge found no room for the tracer in that process, says why and returns true. */
bool explain_lack_of_room(struct checklist *list, uint32_t pid);
