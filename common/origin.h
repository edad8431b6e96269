/* What a process is, and where it runs, as its command line, environment and cgroups say. The bridge works this out
 * inside the process, and the daemon from /proc for a process without the bridge. Both must come to the same answer, so
 * both compile this file, which therefore uses libc alone. An origin is a plain value, and any thread may make one. */
#pragma once

#include <stdbool.h>
#include <stddef.h>

#define CONTAINER_ID_LENGTH 64

/* A text is empty if it is unknown. It is cut to fit, and need not be valid UTF-8. */
struct origin {
    char application[128];
    char service[128]; /* only if a variable or a script names it */
    char version[64];
    char unit[256], container[CONTAINER_ID_LENGTH + 1], pod[128];
};

/* From arguments that each end with a NUL. Gives the application, and a script as the service if there is none yet. */
void origin_take_command(struct origin *origin, const char *arguments, size_t size);

/* From a list like `environ`. `hostname` is the process's own, or empty if that is unknown. */
void origin_take_environment(struct origin *origin, char *const *variables, const char *hostname);

/* From the text of /proc/PID/cgroup. */
void origin_take_cgroups(struct origin *origin, const char *cgroups);

/* Whether that application only runs other people's scripts, so that its own name and version say little. */
bool origin_is_script_host(const char *application);
