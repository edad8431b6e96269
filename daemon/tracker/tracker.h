/* One worker's hosts, traces and processes. Shared by the files that keep it: origins.c follows traces and their time,
 * tracker.c decides which process an event belongs to, and lifetime.c notices exits and lets processes go. */
#pragma once

#include "clr/decode.h"
#include "common/inbox.h"
#include "common/shared.h"
#include "ingest/record.h"
#include "stats/process.h"
#include "tracker/saved.h"

#include <stdatomic.h>

/* One boot of one machine, and so one clock. */
struct host {
    struct {
        char name[256], boot_id[40];
    } key;
    uint64_t now_ns;         /* the furthest that any of its traces has come */
    uint64_t now_as_of_ns;   /* our own clock at that moment, by which time goes on while no trace is open */
    uint64_t waits_until_ns; /* after a restart its time stands still until then, for its traces to come back */
    bool is_live, is_local;
    struct trace *traces;
    struct process *unwatched; /* their trace has closed */
    struct process *exited;    /* oldest first */
    UT_hash_handle hh;
};

struct trace {
    uint32_t id;
    char uuid[40];
    int64_t uid;
    uint64_t clock_offset_ns, now_ns;
    uint64_t counted_until_ns;  /* before a restart */
    uint64_t reached_before_ns; /* when it was last open, in this run or an earlier one */
    struct host *host;
    struct clr_binding **bindings; /* owned; by class index, with gaps */
    size_t binding_limit;
    clr_kind_set enabled;
    struct loss_record open_loss; /* one with no end, which touches later processes too; zeroed if none */
    struct process *processes;
    struct trace *prev, *next; /* of its host */
    UT_hash_handle hh;
};

/* What all workers have in common. */
struct tracker_limits {
    uint64_t keep_exited_ns;
    size_t max_processes, max_exited, max_exited_per_worker;
    atomic_size_t process_count, exited_count;
    atomic_size_t room_requests; /* how often a worker has gone over max_processes, with no exited process to drop */
    size_t least_detail_bytes;
    struct journal_budget detail_budget;
    struct trace_position *resumed; /* owned */
    size_t resumed_count;
};

struct tracker {
    struct tracker_limits *rules;
    unsigned index;
    struct process_context context;
    struct host *hosts;
    struct trace *traces;
    struct trace_positions closed; /* the traces that have closed, or have not come back since the restart */
    struct process *current;       /* by key */
    struct process *all;           /* by id */
    size_t process_count, exited_count, room_requests_seen;
    int exits_fd; /* an epoll set of the local processes' pidfds */
    struct tracker_counters counters;

    struct trace *last_trace; /* events come in runs, so these usually save both lookups */
    struct process *last_process;

    bool has_news;
    uint64_t published_ns;
    uint64_t generation;
    struct shelf snapshot;
    struct inbox questions;
};

/* origins.c */
struct host *tracker_host(struct tracker *tracker, const char *name, const char *boot_id, bool is_live, bool is_local);
struct trace *tracker_trace(struct tracker *tracker, uint32_t id);
void tracker_open_trace(struct tracker *tracker, const struct trace_record *record);
void tracker_add_class(struct trace *trace, const struct class_record *record);
void tracker_note_loss(struct trace *trace, const struct loss_record *record);
void tracker_charge_open_loss(struct process *process);
void tracker_advance(struct tracker *tracker, struct trace *trace, uint64_t watermark_ns);
void tracker_close_trace(struct tracker *tracker, struct trace *trace, const struct closing_record *record);
bool tracker_advance_unwatched_hosts(struct tracker *tracker); /* returns whether there are any */
void tracker_clear(struct tracker *tracker);

/* tracker.c */
void tracker_add_event(struct tracker *tracker, const struct event_record *record);
void tracker_add_unusable_event(struct tracker *tracker, const struct event_record *record); /* marks its process */
void tracker_move(struct process *process, struct trace *trace); /* to that trace, or with NULL to the unwatched */
void tracker_unlist(struct process *process);
void tracker_take_in(struct tracker *tracker, struct process *process, bool is_current,
                     bool has_exited); /* unwatched */

/* lifetime.c */
bool tracker_make_room(struct tracker *tracker);
void tracker_make_room_for_others(struct tracker *tracker);
void tracker_set_exited(struct tracker *tracker, struct process *process, bool has_exited); /* and keeps the counts */
void tracker_collect_exits(struct tracker *tracker);
void tracker_age(struct tracker *tracker, struct process **list, uint64_t before_ns, uint64_t now_ns);
void tracker_expire(struct tracker *tracker, struct host *host);
void tracker_retire(struct tracker *tracker, struct process *process); /* it has exited */
void tracker_drop(struct tracker *tracker, struct process *process);

/* restore.c */
struct tracking_state tracker_tracking_state(const struct process *process);
void tracker_restore(struct tracker *tracker, const struct saved_stats *all, struct saved_process *saved);
uint64_t tracker_counted_until_ns(const struct tracker *tracker, const char *trace_uuid);

/* snapshot.c */
void tracker_publish(struct tracker *tracker);
struct process_view tracker_view(const struct tracker *tracker, struct process *process); /* holds references */

/* detail.c */
void tracker_answer_questions(struct tracker *tracker);
