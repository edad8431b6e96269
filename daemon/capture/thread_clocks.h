/* Follows the CPU clocks of one process's threads in /proc, closely enough to tell afterwards whether a thread was
 * asleep at a given moment. Threads go by the ids that the process itself knows them by. It needs no privilege, and the
 * process does no work for it. The capture's thread owns it.
 *
 * The kernel updates a thread's clock when it leaves a CPU, and at each tick while it is on one. So between two
 * readings
 *
 *     the clock stood still, and the thread is not runnable       it was asleep all the time
 *     the clock stood still, and the thread is runnable           wait for the next reading
 *     the clock moved by nearly the time that has passed          it was busy
 *     the clock moved by less                                     it did both, or waited for a CPU
 */
#pragma once

#include "common/base.h"

enum activity { ACTIVITY_UNKNOWN, ACTIVITY_ASLEEP, ACTIVITY_BUSY };

struct thread_clocks;

/* Takes the first reading, from which CPU time is counted. */
struct thread_clocks *thread_clocks_new(uint32_t host_pid);
void thread_clocks_free_at(struct thread_clocks **at); /* accepts NULL */

/* Reads the threads that have run lately, and now and then all. Returns when to call it again, on the monotonic clock,
 * which is later the more it has cost. */
uint64_t thread_clocks_follow(struct thread_clocks *clocks);
void thread_clocks_read_all(struct thread_clocks *clocks);

struct thread_moment {
    enum activity activity;
    uint64_t clock_ns; /* estimated from the readings on either side */
};

/* For a moment of the last few seconds. It is zeroed if nothing is known. */
struct thread_moment thread_clocks_at(const struct thread_clocks *clocks, uint64_t thread, uint64_t time_ns);

enum thread_role { ROLE_OTHER, ROLE_EVENTPIPE, ROLE_COMPILER, ROLE_COLLECTOR };

/* From a thread's first reading to its last. */
struct thread_usage {
    uint64_t thread;
    enum thread_role role; /* by the name that the runtime has given it */
    uint64_t cpu_ns;
    uint64_t followed_ns, blocked_ns; /* the latter is the part in which it neither ran nor waited for a CPU */
    uint64_t opening_cpu_ns;          /* the compiler only: its part of cpu_ns before it first rested */
};

size_t thread_clocks_count(const struct thread_clocks *clocks);
struct thread_usage thread_clocks_usage_at(const struct thread_clocks *clocks, size_t index);
struct thread_usage thread_clocks_usage_of(const struct thread_clocks *clocks, uint64_t thread); /* zeroed if unknown */
