/* The kernel's performance counters over all threads of one process, in user mode. Each thread that exists at the start
 * takes a descriptor for each event, and later threads inherit from those. One thread at a time uses a set. */
#pragma once

#include "common/base.h"

#define MAX_COUNTER_EVENTS 4

/* As perf_event_open() names it. */
struct counter_event {
    uint32_t type;
    uint64_t config;
};

struct proc_counters;

/* An event that the host lacks is left out. Returns 0 or a negative errno: ENOENT if it lacks them all, EMFILE if more
 * than `max_descriptors` are needed, EAGAIN if threads came or went meanwhile, or what the kernel said. */
int proc_counters_open(uint32_t pid, const struct counter_event *events, size_t event_count, size_t max_descriptors,
                       struct proc_counters **ret);
void proc_counters_free(struct proc_counters *counters); /* accepts NULL */

size_t proc_counters_descriptors(const struct proc_counters *counters); /* accepts NULL */

/* The count of that event since the opening, which never falls. False if it was left out, or the hardware has had no
 * turn for it yet. */
bool proc_counters_read(struct proc_counters *counters, size_t event, uint64_t *ret);

/* What the kernel tells of one descriptor. */
struct counter_reading {
    uint64_t value, enabled_ns, running_ns;
};

/* Where events take turns on the hardware, the count while one ran stands for all the time that it was wanted. */
uint64_t counter_scaled_gain(const struct counter_reading *before, const struct counter_reading *now);
