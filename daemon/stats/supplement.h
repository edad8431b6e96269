/* What a watch adds to a process whose time comes from LTTng. Its events are ahead of that time, by a second or by a
 * whole backlog. They go into the totals at once, and wait for their turn to enter the history, where they would push
 * out rows that windows still need. A zeroed struct is empty. Only the worker that owns the process calls these. */
#pragma once

#include "stats/figures.h"

struct process;

struct supplement {
    struct waiting_row *rows; /* owned; one for each second that has any, oldest first */
    size_t count;
};

/* Takes the SUPPLEMENT_KINDS, and ignores others. */
void supplement_apply(struct process *process, const struct clr_event *event);
void supplement_note_loss(struct process *process, uint64_t time_ns, uint64_t events);

/* The process's time has come this far. */
void supplement_advance(struct process *process, uint64_t now_ns);

void supplement_clear(struct supplement *supplement);
