/* Explains why the tracer in a process does not find the session daemon's socket for applications.
 *
 * The socket's name ends in the number of the protocol, so a tracer of another LTTng version waits for ever, without
 * an error. This module keeps no state, borrows its arguments, and runs on the main thread.
 */
#pragma once

#include "cli/doctor/checklist.h"

#define SYSTEM_RUN_FOLDER "/run/lttng"
#define TRACER "/liblttng-ust.so.1"

/* The number of the socket in a session daemon's folder, or 0 if there is none. */
unsigned socket_number_in(const char *run_folder);

/* If that process cannot reach the session daemon that has this folder, says why and returns true. */
bool explain_unreachable_socket(struct checklist *list, uint32_t pid, const char *run_folder);
