/* An LTTng daemon that clrwatch has started. It has a process group of its own, so that Ctrl-C does not end it before
 * we have cleaned up. daemons.c owns each child. The supervisor's thread starts it, and it ends with that thread. */
#pragma once

#include "common/base.h"

#include <sys/types.h>

/* A zeroed struct is none. */
struct child {
    pid_t pid;
    bool is_inherited; /* from an earlier clrwatch, so we are not its parent */
    int pidfd;         /* only then */
    int messages_fd;   /* its standard error; 0 if we do not have it */
};

/* Without a mark it ends with the thread that started it, so even a killed clrwatch leaves none behind. With one it
 * outlives us, and carries the mark in its environment. */
bool child_start(char *const *arguments, const char *mark, struct child *ret, struct error *error);

/* The daemon of this user that was started with this mark, or none. */
struct child child_inherit(const char *mark);

/* What it has written to its standard error since the last call, or NULL. The caller frees it. */
char *child_take_messages(const struct child *child);

/* A dead one keeps its messages until it is stopped. */
bool child_is_dead(const struct child *child);

/* Asks it to end, and after `grace_ns` kills its whole group. Accepts none. */
void child_stop(struct child *child, uint64_t grace_ns);

/* Leaves it running. Accepts none. */
void child_let_go(struct child *child);
