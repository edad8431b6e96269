/* Explains why the bridge left a process untraced for want of descriptors, address space or shared memory.
 *
 * The bridge leaves its reason in the name of a mapping, clrwatch-untraced:RESOURCE:LEAST. This module keeps no state,
 * and any thread may call it.
 */
#pragma once

#include "discovery/obstacle.h"

/* From the text of /proc/PID/maps. */
struct obstacle obstacle_of_room(const char *maps);
