/* Turns the runtime's events about contended locks into the time that each stack has waited. A wait that began before
 * the capture has no event with a stack, so one sample of every thread is taken first. The capture's thread owns it. */
#pragma once

#include "capture/samples.h"
#include "capture/thread_clocks.h"

/* Set the first, which is borrowed, and zero the rest. */
struct lock_waits {
    struct samples *samples;
    uint64_t from_ns, to_ns; /* only the time between them counts; each is set before the events after it are added */

    struct waiter *waiters; /* owned */
    size_t count;
    struct id_map positions;
    struct arena arena; /* holds the stacks of the first sample */
};

/* First the samples, and then the events of a session that began before they were taken. */
void lock_waits_add(struct lock_waits *waits, const struct nettrace_event *event);

/* Counts the waits that have not ended. A thread that has had no event and hardly any CPU time may have waited for a
 * lock all along, or for anything else, so its stack is added as presumed. */
void lock_waits_finish(struct lock_waits *waits, const struct thread_clocks *clocks);

void lock_waits_clear(struct lock_waits *waits);
