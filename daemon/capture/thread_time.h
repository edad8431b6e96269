/* Turns the runtime's samples of all its threads into time: wall-clock time, or CPU time. The runtime samples a thread
 * whether it runs or waits, and does not say which, so for CPU time each sample is joined with the thread's clock. The
 * capture's thread owns it. */
#pragma once

#include "capture/samples.h"
#include "capture/thread_clocks.h"

/* Set the first two, which are borrowed, and zero the rest. */
struct thread_time {
    struct samples *samples;
    const struct thread_clocks *clocks; /* NULL for wall-clock time */

    uint64_t round_ns, previous_round_ns;      /* when the sampler began to suspend the threads */
    uint64_t suspended_ns, suspended_since_ns; /* for samples and collections alike */
    struct tally_of_activity *tallies;         /* owned; one for each stack, and for each innermost address */
    size_t tally_count;
    struct id_map positions;
    struct latest_sample *latest; /* owned; one for each thread */
    size_t latest_count;
    struct id_map latest_positions;
    bool has_joined; /* some sample has met a reading of its thread's clock */
};

void thread_time_add(struct thread_time *time, const struct nettrace_event *event);

/* Shares each thread's CPU time out among those of its samples in which it ran. */
void thread_time_weigh_by_cpu(struct thread_time *time);

void thread_time_clear(struct thread_time *time);
