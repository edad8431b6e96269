#include "tracker/tracker.h"

#include "common/log.h"

#define START_KINDS (CLR_KIND(BRIDGE_START) | CLR_KIND(RUNTIME_START))
#define EARLY_KINDS (START_KINDS | CLR_KIND(HOLD)) /* the bridge can report a hold before the runtime starts */
#define LAST_WORDS (5 * SECOND)                    /* a few events follow the exit event */
#define TWIN_SLACK (50 * MILLISECOND)              /* two sessions stamp the same event one after the other */

static struct process **list_of(struct process *process)
{
    return process->has_exited ? &process->host->exited
           : process->trace    ? &process->trace->processes
                               : &process->host->unwatched;
}

void tracker_unlist(struct process *process)
{
    struct process **list = list_of(process);
    DL_DELETE(*list, process);
}

static void enlist(struct process *process, struct trace *trace)
{
    process->trace = trace;
    process->contested_ns = 0;
    struct process **list = list_of(process);
    DL_APPEND(*list, process);
    process_touch(process);
    if (!trace)
        return;
    process->unwatched_ns = 0;
    process->uid = trace->uid;
    if (trace->host->is_local)
        process->identity.clock_offset_ns = trace->clock_offset_ns;
    if (trace->enabled) /* a trace that has just opened has declared nothing yet */
        process->coverage.enabled = trace->enabled;
    FORMAT(process->trace_uuid, "%s", trace->uuid);
}

void tracker_move(struct process *process, struct trace *trace)
{
    if (!trace) {
        process->unwatched_ns = MAX(process->trace->now_ns, process->identity.last_seen_ns);
    } else if (!text_equal(process->trace_uuid, trace->uuid)) {
        const struct host *host = process->host;
        uint64_t last_seen_ns = process->identity.last_seen_ns;
        uint64_t now_ns = host->now_ns + (host->now_as_of_ns ? monotonic_ns() - host->now_as_of_ns : 0);
        process_note_gap(process, process->unwatched_ns ?: last_seen_ns, MAX(now_ns, last_seen_ns));
    }
    tracker_unlist(process);
    enlist(process, trace);
}

void tracker_take_in(struct tracker *tracker, struct process *process, bool is_current, bool has_exited)
{
    struct process *twin;
    HASH_FIND(hh, tracker->current, &process->key, sizeof process->key, twin);
    process->is_current = is_current && !twin;
    if (process->is_current)
        HASH_ADD(hh, tracker->current, key, sizeof process->key, process);
    HASH_ADD(by_id, tracker->all, identity.id, sizeof process->identity.id, process);
    tracker_set_exited(tracker, process, has_exited);
    struct process **list = list_of(process);
    DL_APPEND(*list, process);
}

static struct process *add_process(struct tracker *tracker, struct trace *trace, const struct process_key *key,
                                   uint64_t time_ns)
{
    if (!tracker_make_room(tracker))
        return NULL;
    struct identity identity = { .pid_ns = key->pid_ns,
                                 .pid = (uint32_t)key->pid,
                                 .first_seen_ns = time_ns,
                                 .last_seen_ns = time_ns,
                                 .clock_offset_ns = trace->clock_offset_ns };
    FORMAT(identity.host, "%s", trace->host->key.name);
    identity_set_id(&identity, trace->host->key.boot_id);

    struct process *process = process_new(&identity, &tracker->context);
    process->key = *key;
    process->host = trace->host;
    process->presence = trace->host->is_local ? PRESENCE_UNCHECKED : PRESENCE_HIDDEN;
    tracker_take_in(tracker, process, true, false);
    tracker_unlist(process);
    enlist(process, trace);
    tracker_charge_open_loss(process);
    return process;
}

/* True if the event cannot be this process's, so that its pid has been reused. */
static bool is_of_a_successor(const struct process *process, const struct clr_event *event, bool is_own_trace)
{
    clr_kind_set kind = UINT64_C(1) << event->kind;
    if (kind & START_KINDS) {
        uint64_t known_until_ns =
            is_own_trace ? process->identity.first_seen_ns : process->identity.last_seen_ns + TWIN_SLACK;
        return event->time_ns > known_until_ns && process->coverage.seen & (kind | ~EARLY_KINDS);
    }
    if (process->presence == PRESENCE_FOUND)
        return process->gone_ns && event->time_ns > process->gone_ns;
    return process->coverage.seen & CLR_KIND(EXIT) && minus_or_zero(event->time_ns, process->exit_ns) > LAST_WORDS;
}

/* Two sessions may record one process. The first keeps it, until it closes or proves to be missing events. */
static bool may_take_over(struct process *process, uint64_t time_ns)
{
    uint64_t known_until_ns = process->identity.last_seen_ns + TWIN_SLACK;
    if (time_ns <= known_until_ns || process->has_exited)
        return false;
    if (!process->trace)
        return true;
    if (process->contested_ns <= known_until_ns)
        process->contested_ns = time_ns;
    return process->trace->now_ns > process->contested_ns || time_ns - process->contested_ns > MINUTE;
}

static void revive(struct tracker *tracker, struct process *process, struct trace *trace)
{
    tracker_unlist(process);
    tracker_set_exited(tracker, process, false);
    struct process **list = list_of(process);
    DL_APPEND(*list, process);
    tracker_move(process, trace);
}

/* NULL if the event does not count. */
RARE static struct process *process_for(struct tracker *tracker, struct trace *trace, const struct event_record *record,
                                        const struct clr_event *event)
{
    struct process_key key = { trace->host, record->pid_ns, record->pid };
    struct process *process;
    HASH_FIND(hh, tracker->current, &key, sizeof key, process);

    bool is_own_trace = process && (process->trace == trace || text_equal(process->trace_uuid, trace->uuid));
    if (process && process->repeats_until_ns >= event->time_ns && is_own_trace)
        return event->time_ns >= process->identity.first_seen_ns ? process : NULL; /* else an earlier one's */
    if (!process && event->time_ns < trace->counted_until_ns) /* it had come and gone before the restart */
        return NULL;
    if (process && is_of_a_successor(process, event, is_own_trace)) {
        HASH_DEL(tracker->current, process);
        process->is_current = false;
        process->exit_ns = MIN(process->exit_ns ?: UINT64_MAX, event->time_ns);
        tracker_retire(tracker, process);
        process = NULL;
    }
    if (!process) {
        process = add_process(tracker, trace, &key, event->time_ns);
        if (!process && tracker->counters.events_over_process_limit++ == 0)
            log_warning("max_processes (%zu) is reached, so pid %d and later ones are left out; raise it",
                        tracker->rules->max_processes, (int)key.pid);
        return process;
    }

    if (process->presence == PRESENCE_ABSENT && event->time_ns > process->gone_ns) {
        /* We took it for dead only because we could not find it. */
        process->presence = PRESENCE_HIDDEN;
        process->exit_ns = process->gone_ns = 0;
        revive(tracker, process, trace);
    } else if (!is_own_trace && !may_take_over(process, event->time_ns)) {
        tracker->counters.events_duplicate++;
        return NULL;
    } else if (process->trace != trace && !process->has_exited) {
        tracker_move(process, trace);
    }
    return process;
}

/* True if none of the questions of process_for() arise. */
static bool simply_goes_on(const struct process *process, const struct trace *trace, const struct event_record *record,
                           enum clr_kind kind)
{
    return process && process->trace == trace && process->key.pid == record->pid &&
           process->key.pid_ns == record->pid_ns && !(process->repeats_until_ns | process->exit_ns) &&
           !(START_KINDS >> kind & 1);
}

static const struct clr_binding *binding_of(const struct trace *trace, const struct event_record *record)
{
    return record->class_index < trace->binding_limit ? trace->bindings[record->class_index] : NULL;
}

RARE void tracker_add_unusable_event(struct tracker *tracker, const struct event_record *record)
{
    struct trace *trace = tracker_trace(tracker, record->head.trace_id);
    const struct clr_binding *binding = binding_of(trace, record);
    bool is_oversized = binding && record->head.kind == RECORD_UNUSABLE_EVENT; /* which the reader counts */
    tracker->counters.events_malformed += !is_oversized;

    struct clr_event event = { .kind = binding ? binding->kind : CLR_KIND_COUNT, .time_ns = record->head.time_ns };
    struct process *process = tracker->last_process = process_for(tracker, trace, record, &event);
    if (!process)
        return;
    process->coverage.keywords_seen |= binding ? binding->keyword : 0;
    process_forget_starts(process); /* it may have been the end of one */
    if (event.time_ns <= process->repeats_until_ns)
        return;
    process->identity.last_seen_ns = MAX(process->identity.last_seen_ns, event.time_ns); /* for the next restart */
    process_count(process, event.time_ns, FIGURE_EVENTS_UNUSED, 1);
}

void tracker_add_event(struct tracker *tracker, const struct event_record *record)
{
    struct trace *trace = tracker_trace(tracker, record->head.trace_id);
    const struct clr_binding *binding = binding_of(trace, record);
    struct clr_event event;
    if (!binding || !clr_decode(binding, record->payload, &event)) {
        tracker_add_unusable_event(tracker, record);
        return;
    }
    event.tid = record->tid;
    event.time_ns = record->head.time_ns;

    if (!simply_goes_on(tracker->last_process, trace, record, event.kind))
        tracker->last_process = process_for(tracker, trace, record, &event);
    struct process *process = tracker->last_process;
    if (!process)
        return;
    process->coverage.keywords_seen |= binding->keyword;
    process_apply(process, &event);
}
