/* Fills in what the events missed of a process whose start was not seen. No figure counts it. The rundown stays its
 * maker's, and the worker that owns the process takes it in. */
#pragma once

#include "clr/event.h"

struct process;
struct topk;

/* What a process has listed of itself on request: its runtime's start, loads of modules and methods, and the types of
 * the exceptions that it threw meanwhile. */
struct rundown {
    const struct clr_event *const *events;
    size_t count;
    bool is_whole;
    const struct topk *exception_types; /* may be NULL */
    uint64_t since_ns;                  /* when it began to list those */
};

void process_take_rundown(struct process *process, const struct rundown *rundown);
