/* Counts the collections and pauses of one process. The two are not one to one: a background collection has several
 * pauses, and its first can hold a second, blocking collection. */
#pragma once

#include "clr/event.h"
#include "stats/spans.h"

struct gc {
    struct spans suspensions;
    uint32_t counted[8];         /* the numbers of the latest collections, each at its number modulo 8 */
    uint32_t counted_background; /* which can outlast any number of others */
};

/* For a start or an end, whichever comes first: a process with no variables, or one met late, gives only the end. */
void gc_collection(struct gc *gc, const struct clr_event *event, uint64_t *row);

void gc_suspending(struct gc *gc, const struct clr_event *event);
void gc_restarted(struct gc *gc, const struct clr_event *event, uint64_t *row);
void gc_forget_starts(struct gc *gc);
