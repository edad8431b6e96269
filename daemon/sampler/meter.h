/* Reads what one local process uses, and turns the readings into samples. Only the sampler's thread calls it.
 *
 * The CPU time takes one system call, and is read at every look. The rest takes files, one of them for each thread, so
 * it is read as often as the process has earned by its own use of the CPU, and at least once a minute. */
#pragma once

#include "stats/usage.h"

#define SLOW_INTERVAL (5 * SECOND) /* between looks while all processes are idle; it divides a bucket */

/* What all meters share. */
struct meter_context {
    bool wants_counters;
    size_t free_descriptors; /* for hardware counters */
};

/* Where samples go. It returns false if it refuses one, which then stays the meter's. */
struct sample_sink {
    bool (*offer)(void *context, struct usage_sample *sample);
    void *context;
};

struct meter;

/* The context is borrowed. */
struct meter *meter_new(const struct identity *identity, struct meter_context *context);
void meter_free(struct meter *meter);

/* Returns whether the process is worth another look within a second. */
bool meter_look(struct meter *meter, struct sample_sink sink);
