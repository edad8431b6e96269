/* Checks how a process was started: its variables, and the libraries that it has loaded. None of that changes while it
 * runs. This keeps no state, and any thread may call it that can bear to wait for /proc.
 *
 * `maps` is the text of the process's /proc/PID/maps. `restart` is the command that starts it again with tracing. */
#pragma once

#include "discovery/obstacle.h"

/* Whether its runtime could be traced at all, however it were started. */
struct obstacle obstacle_in_runtime(uint32_t pid, const char *maps);

struct obstacle obstacle_in_variables(uint32_t pid, const char *restart);
struct obstacle obstacle_in_libraries(const char *maps, const char *restart);

/* The keywords that its variables select. */
uint64_t keywords_of_process(uint32_t pid);

/* For a process of a system service, the command that installs our drop-in and restarts it. Else `clrwatch run` with
 * these arguments, each of which ends with a NUL. The caller frees it. */
char *restart_command(uint32_t pid, const char *arguments, size_t size);

/* The command that installs one of our drop-ins for that unit, or NULL if we lack the file. The caller frees it. */
char *drop_in_command(const char *drop_in, const char *unit);
