/* The variables that switch tracing on. This needs few libraries, so that front.c can use it. It keeps no state, and is
 * called on the main thread. */
#pragma once

#include "config/profile.h"

/* Executes the command with them, or without them after a warning. Returns an exit status only if that fails. */
int variables_execute(enum profile profile, char *const *command);

/* Prints them as NAME=VALUE lines. Returns an exit status. */
int variables_print(enum profile profile);
