/* The traces that one worker hears from, the hosts that they come from, and how far the time of each has come. It knows
 * nothing of processes. The set owns its hosts and traces: other files read their fields, and only traces.c writes
 * them. Only the worker's thread calls it. */
#pragma once

#include "clr/decode.h"
#include "common/hash.h"
#include "ingest/record.h"

/* One boot of one machine, and so one clock. */
struct host {
    struct {
        char name[256], boot_id[40];
    } key;
    uint64_t now_ns;         /* the furthest that any of its traces has come */
    uint64_t now_as_of_ns;   /* our own clock at that moment, by which time goes on while no trace is open */
    uint64_t waits_until_ns; /* after a restart its time stands still until then, for its traces to come back */
    bool is_live, is_local;
    struct trace *traces;  /* the open ones, which move its time */
    struct trace *watches; /* the open watches, which run ahead of those and do not */
    UT_hash_handle hh;
};

struct trace {
    uint32_t id;
    char uuid[40];
    int64_t uid;
    uint64_t clock_offset_ns, now_ns;
    uint64_t counted_until_ns;  /* before a restart */
    uint64_t reached_before_ns; /* when it was last open, in this run or an earlier one */
    enum source_kind source;
    bool is_watch; /* a live EventPipe session, which has one process */
    bool has_pid_namespaces;
    uint64_t keywords; /* of an EventPipe session */
    uint64_t pid_ns;   /* these two are a watch's process, and 0 on every worker but that process's own */
    uint32_t pid;
    struct host *host;
    struct clr_binding **bindings; /* owned; by class index, with gaps */
    size_t binding_limit;
    clr_kind_set enabled;
    struct loss_record open_loss; /* one with no end, which touches later processes too; zeroed if none */
    struct trace *prev, *next;    /* of its host */
    UT_hash_handle hh;
};

struct traces;

struct traces *traces_new(void);
void traces_free(struct traces *traces);

struct trace *traces_open(struct traces *traces, const struct trace_record *record);
struct trace *traces_find(const struct traces *traces, uint32_t id);
void traces_close(struct traces *traces, struct trace *trace, uint64_t whole_until_ns);

/* Follow it with host_next(). A host stays until it is removed, which needs all of its traces to be closed. */
struct host *traces_first_host(const struct traces *traces);
void traces_remove_host(struct traces *traces, struct host *host);

/* How far each trace has been counted, whether it is open or not. The caller frees the list. */
struct trace_position *traces_positions(const struct traces *traces, size_t *ret_count);

/* After a restart, these two bring back the positions, and a live host whose time had come to `now_ns`. */
void traces_restore_positions(struct traces *traces, const struct trace_position *positions, size_t count);
struct host *traces_restore_host(struct traces *traces, const char *name, const char *boot_id, bool is_local,
                                 uint64_t now_ns, uint64_t downtime_ns);

/* False if it is no event that we decode. */
bool trace_add_class(struct trace *trace, const struct class_record *record);
void trace_note_process(struct trace *watch, const struct event_record *record);
void trace_note_loss(struct trace *trace, const struct loss_record *record);
void trace_advance(struct trace *trace, uint64_t watermark_ns);

/* LTTng samples the wall clock once for each trace, but for this host we know when it has been set since. True if that
 * has changed the trace's offset. */
bool trace_follow_wall_clock(struct trace *trace);

/* NULL for a class that we do not decode. */
static inline const struct clr_binding *trace_binding(const struct trace *trace, uint32_t class_index)
{
    return class_index < trace->binding_limit ? trace->bindings[class_index] : NULL;
}

/* False for a watch that only adds to LTTng. */
static inline bool trace_can_stand_alone(const struct trace *trace)
{
    return !trace->is_watch || trace->enabled & CLR_KIND(METHOD_LOAD);
}

struct host *host_next(const struct host *host);
void host_advance(struct host *host, uint64_t now_ns);

/* The time that has passed here since a live host's time last moved; 0 for the host of a recording. */
uint64_t host_silence_ns(const struct host *host);
