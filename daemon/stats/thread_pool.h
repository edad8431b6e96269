/* The thread pool of one process, from the pool's own events, which only EventPipe gives. A zeroed struct is empty.
 * Only the worker that owns the process calls it. */
#pragma once

#include "clr/event.h"

struct thread_pool {
    uint32_t workers;     /* that exist, idle ones included; 0 until an event has said */
    uint32_t goal;        /* how many of them may run work */
    uint32_t raised_goal; /* the latest that was above the workers, until they reach it; else 0 */
    bool is_raised_for_blocking;
};

void thread_pool_apply(struct thread_pool *pool, const struct clr_event *event, double threads_waiting_for_cpu,
                       uint64_t *row);
