/* Finds a traced process that is paused. One that is paused inside a tracepoint stalls a buffer just as a killed one
 * does, but the buffer goes on when the process does. This reads all of /proc, so call it only after a stall. It keeps
 * no state, and runs on the supervisor's thread. */
#pragma once

#include <sys/types.h>

/* A process of this user that has the tracer, and that a signal, a debugger or its cgroup has stopped; or 0. */
pid_t paused_process_of(uid_t user);
