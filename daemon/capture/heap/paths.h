/* Which roots hold the objects of each type, and by what path. Each object is put down to one root: of the
 * longest-lived kind that reaches it, the nearest. So a static field gets the blame, though a local variable may point
 * into its collection just then. Objects whose shortest paths have the same types share a step, so the steps form a
 * tree. The caller owns the result, and uses it from one thread. */
#pragma once

#include "capture/heap/graph.h"

#define NO_STEP UINT32_MAX
#define MAX_PATH_STEPS 64

struct path_step {
    uint32_t before; /* NO_STEP for the object that a root points to */
    uint32_t first;  /* of its path; that step stands for the root */
    uint32_t type, length;
    bool repeats;     /* it is one or more objects of its type, as in a linked list */
    bool follows_gap; /* the steps between it and `before` are left out */
    uint64_t count, bytes;

    /* Only in a first step. Roots of one kind and name that point to one type count as one. */
    enum root_kind root_kind;
    uint32_t field;
    uint64_t held_count, held_bytes;
};

/* All of one type that one root holds. */
struct holding {
    uint32_t type;
    uint32_t step; /* the end of the path that leads to the most of those bytes */
    uint64_t count, bytes;
};

/* The arrays are owned. */
struct heap_paths {
    struct path_step *steps;
    struct holding *holdings; /* by type, and the largest first */
    size_t step_count, holding_count;
    uint64_t objects_left_out; /* since the table of steps was full */
};

struct heap_paths heap_paths_find(const struct heap_graph *graph);
void heap_paths_clear(struct heap_paths *paths);
