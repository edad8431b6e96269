/* How near a process is to running out of memory, and whether it is heading there. Rules and findings both ask. These
 * are plain values, so any thread may work on its own. */
#pragma once

#include "stats/figures.h"

/* The fuller of the heap's limit and the cgroup's. Garbage does not count, since the GC frees it when room runs out. */
struct memory_room {
    uint64_t needed_bytes, limit_bytes; /* both 0 if no limit is known */
    bool is_cgroup;
};

struct memory_room memory_room_of(const struct figures *totals);

/* Whether more than that share is needed even without the growth that no full collection has examined yet. */
bool memory_share_is_confirmed(const struct figures *totals, double share);

static inline double memory_room_share(struct memory_room room)
{
    return room.limit_bytes ? (double)room.needed_bytes / (double)room.limit_bytes : 0;
}

#define FLOOR_RISES 3
#define FLOORS_KEPT 8

/* Levels that what survives a full collection has reached, and has not been below since. A zeroed struct is empty. */
struct floors {
    uint64_t times_ns[FLOORS_KEPT], bytes[FLOORS_KEPT]; /* oldest first */
    uint32_t count;
    uint64_t latest_ns; /* of any full collection */
};

/* A floor lies at least a period after the one before, and above it by a part of `least_growth`. */
void floors_note(struct floors *floors, uint64_t time_ns, uint64_t survived_bytes, uint64_t period_ns,
                 uint64_t least_growth);

struct growth {
    enum { GROWTH_TOO_FEW_RISES, GROWTH_LEVELLING_OFF, GROWTH_STEADY } shape;
    uint64_t bytes, span_ns; /* over the latest rises */
};

struct growth floors_growth(const struct floors *floors, const struct figures *totals, uint64_t now_ns,
                            uint64_t period_ns);

/* These two give a predicate with no subject or full stop. The caller frees it. */
char *memory_room_text(struct memory_room room);
char *growth_text(struct growth growth, const struct figures *totals);
