/* What one process allocates, and what keeps its objects alive. A zeroed struct is empty. Only the worker that owns
 * the process calls these. */
#pragma once

#include "clr/event.h"
#include "common/id_map.h"
#include "common/topk.h"

#define HANDLE_KINDS 12 /* the runtime's, and one for any that it adds */

enum { SUM_BYTES, SUM_TIMES };

struct process;

struct handle_sums {
    uint64_t created[HANDLE_KINDS], destroyed[HANDLE_KINDS];
    uint64_t assignments[HANDLE_KINDS]; /* creations, and changes of target */
    uint64_t destroyed_unknown;         /* made before we watched, or past the limit */
};

struct heap {
    struct topk allocated_types, pinned_types;
    struct id_map handle_kinds;
    struct handle_sums handles;
    bool is_dumping;          /* roots have been listed, and their collection has not ended */
    uint32_t dump_collection; /* the one that listed the roots in the journal; 0 if unknown */
};

void heap_allocated(struct heap *heap, const struct clr_event *event, uint64_t *row);
void heap_pinned(struct heap *heap, const struct clr_event *event);
void heap_handle_created(struct heap *heap, const struct clr_event *event);
void heap_handle_destroyed(struct heap *heap, const struct clr_event *event);
void heap_collected(struct heap *heap, uint32_t number); /* that collection has ended */
void heap_roots_listed(struct process *process, const struct clr_event *event);

size_t heap_bytes(const struct heap *heap);
void heap_clear(struct heap *heap);
