/* Decides whose event it is. A pid alone does not say: pids are reused, two sessions may record one process, and after
 * a restart the relay sends events that were counted before. It keeps no state, and runs on the worker's thread. */
#pragma once

#include "tracker/table.h"

enum attribution {
    ATTRIBUTION_NEW,            /* the first event with this pid */
    ATTRIBUTION_SAME,           /* the known process's, from its own trace */
    ATTRIBUTION_REPEAT,         /* the known process's, and counted before the restart */
    ATTRIBUTION_FORGOTTEN,      /* of a process that came and went before the restart */
    ATTRIBUTION_SUCCESSOR,      /* of a new process that has the known one's pid */
    ATTRIBUTION_STILL_ALIVE,    /* the known process's, which we had taken for dead */
    ATTRIBUTION_SECOND_SESSION, /* the known process's, from another trace than its own */
    ATTRIBUTION_JOINS,          /* the known process's, which has had no source but a watch, or none since one */
};

/* `known` is the current process with the event's pid, or NULL. This changes nothing. */
enum attribution attribute_event(const struct tracked *known, const struct trace *trace, const struct clr_event *event);

/* Whether a watch or an introduction, which knows the start of its process, is about another than the known one. */
bool is_successor(const struct tracked *known, uint64_t start_ticks, uint64_t time_ns);

/* For an event from a second session. The first session keeps the process until it closes or proves to be missing
 * events. The proof takes more than one event, so this notes the claim in the process. */
bool second_session_takes_over(struct tracked *known, uint64_t time_ns);

#define START_KINDS (CLR_KIND(IDENTITY) | CLR_KIND(BRIDGE_START) | CLR_KIND(RUNTIME_START))

/* The short cut for nearly every event: true only if it has the pid of `known`, and would be ATTRIBUTION_SAME. */
static inline bool event_simply_continues(const struct tracked *known, const struct trace *trace,
                                          const struct event_record *record, enum clr_kind kind)
{
    return known && known->trace == trace && known->key.pid == record->pid && known->key.pid_ns == record->pid_ns &&
           !process_expects_repeats(known->process) && !known->process->exit_ns && !(START_KINDS & UINT64_C(1) << kind);
}
