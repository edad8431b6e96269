/* What a reader must know before trusting a process's figures: what is not measured or may be missing, and why. It
 * reads only a snapshot, which never changes, so any thread may call it. The caller owns the result. */
#pragma once

#include "tracker/snapshot.h"

struct note {
    const char *code;
    char *message; /* owned; whole sentences */
};

struct notes {
    struct note *items;
    size_t count;
};

struct notes notes_of(const struct process_view *view);
void notes_clear(struct notes *notes);
