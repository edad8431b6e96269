/* What keeps LTTng from recording a process, and the command that mends it. `doctor` and the list of unwatched
 * processes say the same, because both get it from this folder. An obstacle is a value that any thread may make. */
#pragma once

#include "common/base.h"

#include <unistd.h>

/* A command, or its format, that takes root. Root needs no sudo, and in a container often has none. */
#define AS_ROOT(command) (geteuid() == 0 ? (command) : "sudo " command)

/* constant, name in the API */
#define OBSTACLES(X)                                                                                                   \
    X(NOT_STARTED_FOR_TRACING, "not_started_for_tracing")                                                              \
    X(NO_PROVIDER, "no_provider")                                                                                      \
    X(NO_TRACER, "no_tracer")                                                                                          \
    X(OTHER_TRACER_VERSION, "other_tracer_version")                                                                    \
    X(NO_SESSION_DAEMON, "no_session_daemon")                                                                          \
    X(NO_BUFFERS, "no_buffers")                                                                                        \
    X(NO_SESSION, "no_session")                                                                                        \
    X(UNREADABLE, "unreadable")

enum obstacle_kind {
    OBSTACLE_NONE,
#define X(constant, name) OBSTACLE_##constant,
    OBSTACLES(X)
#undef X
        OBSTACLE_KIND_COUNT
};

extern const char *const obstacle_names[OBSTACLE_KIND_COUNT];

/* Zeroed if there is none. */
struct obstacle {
    enum obstacle_kind kind;
    char *message; /* owned; a clause about "it", the process */
    char *remedy;  /* owned; a shell command */
};

struct obstacle obstacle_new(enum obstacle_kind kind, const char *remedy, const char *format, ...) PRINTF_LIKE(3);
void obstacle_clear(struct obstacle *obstacle);
