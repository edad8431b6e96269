/* The rules about clrwatch itself. A dead feed has no event time, so these run on the daemon's own clock, on the main
 * thread, and give their notices straight to the list. The state is a plain value, which another thread gets a copy of.
 */
#pragma once

#include "alerts/alert_list.h"
#include "alerts/rules/verdict.h"
#include "ingest/ingest.h"

/* A zeroed struct is ready. */
struct self_watch {
    struct verdict of[BUILT_IN_RULES]; /* only those of the kind RULE_DAEMON are used */
    uint64_t checked_ns;
    uint64_t discarded_before, lost_before; /* as of the last time that EventsLost was inactive */
    uint64_t lost_in_all;                   /* both, as of the last check */
};

struct self_facts {
    uint64_t now_ns, unix_ns;
    const struct ingest_counters *counters;
    const char *problem; /* why we are blind or lagging; empty if we are not */
};

void self_watch_check(struct self_watch *watch, const struct policy *policy, const struct self_facts *facts,
                      struct alert_list *list);
