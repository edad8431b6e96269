/* A copy of all that a worker knows of one process. The worker only copies small tables and takes references to the
 * journals; sorting and rendering are the asker's work. */
#pragma once

#include "stats/gc.h"
#include "stats/heap.h"
#include "stats/jit.h"
#include "stats/saved.h"

/* A shared block. Each table is sorted by its first sum. */
struct detail {
    struct process_view view;
    struct whereabouts whereabouts;
    bool lacks_start; /* after a restart, the relay no longer held all of its earlier events */
    struct logbook_copy book;
    struct modules modules;

    struct jit_sums jit;
    struct entry *slowest[SLOWEST_METHODS];
    size_t compiling; /* started, and neither finished nor known to have failed */
    struct topk families, refusals, failed_binds;

    struct gc_sums gc;
    struct handle_sums handles;
    uint32_t dump_collection;
    struct topk allocated_types, pinned_types, exceptions;
};

/* Stays the asker's, and must live until it is answered. */
struct question {
    void (*answered)(struct question *question); /* on the worker's thread */
    void *context;
    char process_id[sizeof((struct identity){ 0 }.id)];
    const struct detail *detail; /* the asker's to release; NULL if the process has gone */
};

/* Whether its tables cover the process's whole life. */
bool detail_is_whole(const struct detail *detail);
