/* A heap as a graph of numbered objects, with no addresses left. The caller owns it, and uses it from one thread. */
#pragma once

#include "capture/heap/dump.h"

#define NO_OBJECT UINT32_MAX

struct heap_root {
    uint32_t object;
    enum root_kind kind;
    uint32_t field; /* the number of a static field's name */
};

/* The arrays are owned. A type is the number of its name, so a type that was loaded twice is one. */
struct heap_graph {
    uint32_t count, type_count;
    uint64_t *sizes;
    uint32_t *types;
    uint32_t *first_edges; /* an object's edges end where the next one's begin; there are count + 1 */
    uint32_t *edges;       /* the objects referred to; NO_OBJECT for one outside the heap, such as a string literal */
    struct heap_root *roots;
    size_t root_count;
};

/* The dump must be consistent and not too large. It is left with only its types and names. */
struct heap_graph heap_graph_from(struct heap_dump *dump);
void heap_graph_clear(struct heap_graph *graph);

/* Zeroed, with one element to spare. The caller frees it. */
static inline uint32_t *numbers_new(size_t count)
{
    return must_zalloc((count + 1) * sizeof(uint32_t));
}
