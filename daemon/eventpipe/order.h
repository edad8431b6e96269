/* Puts the events of one stream in time order. They arrive in runs that are each in order, one for each thread and
 * batch, so the runs are merged and nothing is sorted. The feed owns it. A zeroed struct is empty. */
#pragma once

#include "common/buffer.h"

#include <stdbool.h>

/* Only the first two mean anything here. */
struct held_event {
    uint64_t time_ns;
    uint32_t size;
    uint32_t class_index, pid, tid;
    uint8_t payload[];
};

struct run {
    uint64_t time_ns;  /* of its first event */
    size_t start, end; /* in the buffer */
};

struct order {
    struct buffer events;
    struct run *runs; /* owned; a heap, with the oldest first */
    size_t run_count, run_capacity;
    struct run open; /* which is still growing, and not in the heap */
    uint64_t last_added_ns;
};

/* Copies both. */
void order_add(struct order *order, const struct held_event *event, const void *payload);

/* Takes out the oldest event, if it is no newer than that time. It is valid until the next call of any function. */
const struct held_event *order_take(struct order *order, uint64_t until_ns);

/* Gives up the room of the events that have been taken, and returns how many bytes are still in use. */
size_t order_compact(struct order *order);

void order_clear(struct order *order);
