/* One traced process and what its events add up to. Only the worker that owns it touches it. */
#pragma once

#include "common/base.h"
#include "stats/distributions.h"
#include "stats/exceptions.h"
#include "stats/gc.h"
#include "stats/heap.h"
#include "stats/jit.h"
#include "stats/loader.h"
#include "stats/names.h"
#include "stats/observer.h"
#include "stats/tally.h"
#include "tracker/detail.h"
#include "tracker/procfs.h"

struct process_key {
    const struct host *host;
    uint64_t pid_ns, pid;
};

/* What the processes of one worker share. */
struct process_context {
    struct journal_pool pool;
    const struct observer *observer; /* may be NULL */
    bool keeps_exception_messages;
    struct figures unread_row;
};

struct process {
    struct process_context *context; /* borrowed */
    struct identity identity;
    struct coverage coverage;
    struct tally tally;
    struct distributions distributions;

    struct journals journals;
    struct modules modules;
    struct jit jit;
    struct loader loader;
    struct gc gc;
    struct heap heap;
    struct exceptions exceptions;
    size_t table_bytes; /* as charged to the budget */

    uint64_t gap_end_ns;
    uint64_t observed_ns; /* the end of the last bucket that the observer has seen */
    const void *verdicts; /* owned; a shared block of the observer's */

    /* After a restart; see saved.h. */
    uint64_t repeats_until_ns, counted_until_ns; /* of events, and of loss */
    struct distributions *before_repeats;        /* owned; NULL once they are over */
    bool lacks_detail;
    bool has_rundown; /* which has filled in its code map */

    /* The tracker keeps the rest. */
    struct process_key key;
    struct host *host;   /* borrowed; outlives the process */
    struct trace *trace; /* borrowed; NULL once it has exited, and while no session watches it */
    char trace_uuid[40]; /* of the trace whose events count, since two sessions may both record it */
    int64_t uid;
    uint64_t contested_ns;     /* the first event that only another trace has shown; 0 if none */
    uint64_t unwatched_ns;     /* since when no session watches it; 0 if one does */
    uint64_t exit_ns, gone_ns; /* its end as first known, and as /proc showed it; 0 until then */
    bool has_exited;           /* the watermark has passed `exit_ns` */
    bool is_current;           /* the latest process with its key */
    enum presence presence;
    int pidfd;
    const struct summary *summary; /* owned; NULL when it is out of date */
    struct process *prev, *next;   /* in its trace's list, or in one of its host's */
    UT_hash_handle hh, by_id;
};

struct process *process_new(const struct identity *identity, struct process_context *context);
void process_free(struct process *process);

void process_apply(struct process *process, const struct clr_event *event);
void process_describe_runtime(struct process *process, const struct clr_event *event);
void process_take_rundown(struct process *process, const struct rundown *rundown);
void process_count(struct process *process, uint64_t time_ns, enum figure figure, uint64_t amount);

/* It ran unobserved in this time. Reports may overlap, and one that continues the last is the same gap. */
void process_note_gap(struct process *process, uint64_t since_ns, uint64_t until_ns);

/* After a gap, an end may belong to another start than the one that we hold. */
void process_forget_starts(struct process *process);

/* Time has come this far: shows the observer each bucket that has ended. */
void process_advance(struct process *process, uint64_t now_ns);

/* It has exited, or we give up on it. Frees what only further events would need. */
void process_end(struct process *process, uint64_t time_ns);

/* Call after any change that a summary shows. */
void process_touch(struct process *process);
