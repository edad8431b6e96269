/* Collects the events in which a runtime describes its heap. They hold addresses, sizes and names, and no object's
 * contents. None of it is trusted. The caller owns the dump, and uses it from one thread.
 *
 * The runtime sends the objects and their references as two streams. Each object says how many of the references are
 * its own, so after one lost event the rest can no longer be matched. */
#pragma once

#include "eventpipe/nettrace.h"

/* The most that one costs at any step of the analysis. */
#define BYTES_PER_OBJECT 64
#define BYTES_PER_REFERENCE 12

/* The longest-lived come first, which is the order in which they get the blame for an object. */
enum root_kind {
    ROOT_STATIC,
    ROOT_HANDLE,
    ROOT_PINNED_HANDLE,
    ROOT_COUNTED_HANDLE,
    ROOT_STACK,
    ROOT_FINALIZER,
    ROOT_OTHER
};

struct dumped_root {
    uint64_t address;
    enum root_kind kind;
    uint32_t field; /* the number of a static field's name */
};

/* An entry of a ConditionalWeakTable, or another dependent handle: the key keeps the value alive. */
struct dumped_dependent {
    uint64_t key, value;
};

struct dumped_type {
    uint32_t name; /* its number */
    uint64_t count, bytes;
};

struct dumped_objects {
    size_t count;
    uint64_t *addresses, *sizes;
    uint32_t *types, *reference_counts;
};

/* Set the first, and zero the rest. The arrays are owned. */
struct heap_dump {
    uint64_t max_bytes; /* for the graph. Past that it is dropped, and only the types go on counting */

    struct dumped_objects objects;
    uint64_t *references;
    struct dumped_root *roots;
    struct dumped_dependent *dependents;
    struct dumped_type *types;
    size_t reference_count, root_count, dependent_count, type_count;
    struct id_map type_numbers; /* from the runtime's id */

    char **names; /* each once; the number 0 stands for a name that is not known */
    size_t name_count, name_bytes;
    struct id_map name_numbers; /* from the hash */

    uint64_t objects_seen, bytes_seen, references_seen, references_announced, needed_bytes;
    uint64_t next_object_event, next_reference_event;
    bool is_damaged; /* an event was missing, malformed or past a limit */

    uint64_t walked_ns; /* the time of the first objects */
    uint64_t *suspensions_ns, *restarts_ns;
    size_t suspension_count, restart_count;
};

/* A listener for struct nettrace, whose context is the dump. */
void heap_dump_add(void *context, const struct nettrace_event *event);

const char *heap_dump_name(const struct heap_dump *dump, uint32_t number); /* NULL for 0 */

/* Whether every object came, with all of its references. */
bool heap_dump_is_consistent(const struct heap_dump *dump);

static inline bool heap_dump_is_too_large(const struct heap_dump *dump)
{
    return dump->needed_bytes > dump->max_bytes;
}

/* How long the process stood still for the dump; 0 if the events do not tell. */
uint64_t heap_dump_pause_ns(const struct heap_dump *dump);

/* Frees the objects, references and roots, and keeps the types and names. */
void heap_dump_drop_graph(struct heap_dump *dump);
void heap_dump_clear(struct heap_dump *dump);
