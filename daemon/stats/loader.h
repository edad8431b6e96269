/* The binds, type loads and lookups of precompiled code in one process. A zeroed struct is empty. Only the worker
 * that owns the process calls these. */
#pragma once

#include "clr/event.h"
#include "common/id_map.h"
#include "common/topk.h"
#include "stats/spans.h"

struct process;

struct loader {
    struct spans binds, type_loads, lookups;
    struct id_map types;
    struct topk failed_binds; /* the sample is the first requester */
};

void loader_bind_started(struct process *process, const struct clr_event *event);
void loader_bind_ended(struct process *process, const struct clr_event *event, uint64_t *row);
void loader_type_started(struct process *process, const struct clr_event *event);
void loader_type_loaded(struct process *process, const struct clr_event *event, uint64_t *row);
void loader_lookup_started(struct process *process, const struct clr_event *event);
void loader_lookup_ended(struct process *process, const struct clr_event *event, uint64_t *row);

void loader_forget_starts(struct loader *loader);
size_t loader_bytes(const struct loader *loader);
void loader_clear(struct loader *loader);
