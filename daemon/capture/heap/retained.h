/* What would be freed if the instances of a type were gone. An object retains those that it dominates: every path from
 * a root to them leads through it. It keeps no state, so any thread may call it. */
#pragma once

#include "capture/heap/graph.h"

/* The bytes for each type. An instance below another of its type counts once. The caller frees the array. */
uint64_t *retained_by_type(const struct heap_graph *graph);
