/* Explains why the tracer in a process does not find the session daemon's socket for applications.
 *
 * The socket's name ends in the number of the protocol, so a tracer of another LTTng version waits for ever, without
 * an error. This module keeps no state, and any thread may call it that can bear to wait for /proc.
 */
#pragma once

#include "discovery/obstacle.h"

#define SYSTEM_RUN_FOLDER "/run/lttng"
#define TRACER "/liblttng-ust.so.1"

/* The number of the socket in a session daemon's folder, or 0 if there is none. */
unsigned socket_number_in(const char *run_folder);

/* LTTNG_HOME, as LTTng works it out for that process. The caller frees it. NULL if it cannot be read. */
char *lttng_home_of(uint32_t pid);

/* The folder of the session daemon that belongs to that process's user and LTTNG_HOME. The caller frees it. */
char *private_run_folder_of(uint32_t pid);

/* What keeps that process from the session daemon that has this folder, as far as its files show. */
struct obstacle obstacle_at_socket(uint32_t pid, const char *run_folder);

/* Whether its tracer looks for the very socket that is in this folder, and not for another of the same name. */
bool tracer_seeks_socket_in(uint32_t pid, const char *run_folder);
