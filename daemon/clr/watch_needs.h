/* What a standing EventPipe session must enable. It follows from the table of events, and any thread may ask.
 *
 * The session has one provider, RUNTIME_PROVIDER. It has no EventCounters: a process has one interval for all who read
 * them, so asking would change what dotnet-counters and the program's own listeners are told. */
#pragma once

#include "clr/event_types.h"

/* What only a watch gives, and what it gives in place of an LTTng session that lacks it. */
#define POOL_KINDS (CLR_KIND(POOL_WORKER_STARTED) | CLR_KIND(POOL_WORKERS) | CLR_KIND(POOL_ADJUSTED))
#define WATCH_ONLY_KINDS (POOL_KINDS | CLR_KIND(EXCEPTION))
#define SUPPLEMENT_KINDS (WATCH_ONLY_KINDS | CLR_KIND(CATCH) | CLR_KIND(CONTENTION))

struct watch_needs {
    uint64_t keywords;
    unsigned level;
    clr_kind_set kinds; /* to announce and pass on; the keywords bring other events too */
};

/* For a process that has no other source. */
struct watch_needs watch_needs_alone(enum profile profile);

/* A session has one level for all its keywords, and the JIT needs the verbose one. At that level the GC formats a
 * type's name for each pinned object inside the pause, and for each allocation tick. A process in which that is costly
 * gets a session without the GC. */
bool watch_event_shows_costly_gc(const struct clr_event *event);
struct watch_needs watch_needs_without_gc(enum profile profile);

/* What is left of those for a Native AOT program. It is silent about much of what it does, which would read as 0. */
struct watch_needs watch_needs_in_native_aot(struct watch_needs needs);

/* For a process that LTTng records under that profile. Give PROFILE_LIGHT for one whose allocation ticks are held off,
 * or the session would switch them on again. */
struct watch_needs watch_needs_beside_lttng(enum profile profile);
