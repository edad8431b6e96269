/* How much of the managed heap of one process is in use, free and committed. A zeroed struct is empty. Only the worker
 * that owns the process calls these. */
#pragma once

#include "clr/event.h"

struct process;

/* A collection reports each of its heaps in turn, and then their sizes together. */
struct heap_reports {
    uint64_t fragmented_bytes;
    uint32_t heaps; /* how many have been added, from the first and without a gap */
    bool has_gap;
};

struct heap_use {
    struct heap_reports reports; /* of the collection under way */
    uint64_t used_bytes;         /* by objects, alive or not, after the latest collection */
    uint64_t survived_bytes;     /* at the latest full one; 0 before the first */
    double kept_share;           /* how much of what had been added since the full one before was alive then */
};

void heap_use_add_heap(struct heap_use *use, const struct clr_event *event);
void heap_use_committed(const struct clr_event *event, uint64_t *row);

/* Call it before gc_heap_measured(), which forgets the collection that the sizes belong to. */
void heap_use_measured(struct process *process, const struct clr_event *event, uint64_t *row);
