/* The times in which the bridge held a process's GC back from reporting allocations and pins, because those reports
 * would have slowed or endangered it. A plain value, which its worker changes and summaries copy. Zeroed, it is empty.
 */
#pragma once

#include "clr/event.h"

#define MAX_HOLDS 16 /* beyond that the oldest two become one */

struct holds {
    uint64_t from_ns[MAX_HOLDS], until_ns[MAX_HOLDS]; /* oldest first; one that goes on lasts until UINT64_MAX */
    uint32_t count;
    enum hold_reason reason;     /* of the latest */
    uint32_t silent_collections; /* started since the bridge, which repeats itself after each, last named it */
};

void holds_note_report(struct holds *holds, enum hold_reason reason, uint64_t time_ns);
void holds_note_collection(struct holds *holds);

/* Ends a hold that the bridge no longer names, should its word have been lost. A tick alone proves nothing, since a
 * capture of allocations switches them on too. */
void holds_note_tick(struct holds *holds, uint64_t time_ns);

bool holds_go_on(const struct holds *holds);

/* Whether any lies partly in [from, to). */
bool holds_touch(const struct holds *holds, uint64_t from_ns, uint64_t to_ns);
