/* An LTTng daemon that we start. It ends with the thread that started it, so even a killed clrwatch leaves none behind.
 */
#pragma once

#include "common/base.h"

#include <sys/types.h>

/* Returns its pid, or 0. It gets a process group of its own, so that Ctrl-C does not end it before we have cleaned up.
 */
pid_t child_start(char *const *arguments, struct error *error);

/* Reaps it if so. */
bool child_has_ended(pid_t pid);

/* Asks it to end, and after `grace_ns` kills its whole group. Accepts 0. */
void child_stop(pid_t pid, uint64_t grace_ns);
