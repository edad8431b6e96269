/*
 * Decides whether the process has room for the tracer. The tracer takes what a session hands it, with no regard for
 * the program's limits, and cannot be unloaded. So this is asked once, before it is loaded, under the registry lock.
 */
#pragma once

#include <stdbool.h>

/* If there is none, this leaves the cause in the process's memory map, where `clrwatch doctor` finds it. */
bool room_for_tracer(void);

/*
 * Raises the soft limit to the hard one, as the runtime is about to. The tracer gets its buffers before that, and if
 * they do not fit, it delays the start by its whole timeout and misses the first events.
 */
void room_raise_descriptor_limit(void);
