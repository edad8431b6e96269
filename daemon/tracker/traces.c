#include "tracker/tracker.h"

#include "common/wall_clock.h"

RARE static struct trace *find_trace(struct tracker *tracker, uint32_t id)
{
    HASH_FIND(hh, tracker->traces, &id, sizeof id, tracker->last_trace);
    return tracker->last_trace;
}

struct trace *tracker_trace(struct tracker *tracker, uint32_t id)
{
    return tracker->last_trace && tracker->last_trace->id == id ? tracker->last_trace : find_trace(tracker, id);
}

struct host *tracker_host(struct tracker *tracker, const char *name, const char *boot_id, bool is_live, bool is_local)
{
    struct host *host, wanted = { .is_live = is_live, .is_local = is_local };
    FORMAT(wanted.key.name, "%s", name);
    FORMAT(wanted.key.boot_id, "%s", boot_id);
    HASH_FIND(hh, tracker->hosts, &wanted.key, sizeof wanted.key, host);
    if (!host) {
        host = memcpy(must_zalloc(sizeof wanted), &wanted, sizeof wanted);
        HASH_ADD(hh, tracker->hosts, key, sizeof host->key, host);
    }
    return host;
}

/* An idle process sends nothing that would show it to be watched again, so a trace takes in those that it must cover:
 * its own from before a reconnection, and for a new session those of the same user. */
static void adopt_unwatched(struct trace *trace)
{
    struct process *process, *next;
    DL_FOREACH_SAFE(trace->host->unwatched, process, next)
        if (text_equal(process->trace_uuid, trace->uuid) ||
            (trace->host->is_live && trace->uid >= 0 && process->uid == trace->uid))
            tracker_move(process, trace);
}

static void set_clock_offset(struct process *list, uint64_t offset_ns)
{
    struct process *process;
    DL_FOREACH(list, process) {
        process->identity.clock_offset_ns = offset_ns;
        process_touch(process);
    }
}

/* LTTng samples the wall clock once for each trace. For this host we know when it has been set since. */
static void follow_wall_clock(struct trace *trace)
{
    uint64_t offset_ns = wall_clock_offset_ns();
    if (!trace->host->is_local || !wall_clock_has_stepped(trace->clock_offset_ns, offset_ns))
        return;
    trace->clock_offset_ns = offset_ns;
    set_clock_offset(trace->processes, offset_ns);
    set_clock_offset(trace->host->unwatched, offset_ns);
    set_clock_offset(trace->host->exited, offset_ns);
}

void tracker_open_trace(struct tracker *tracker, const struct trace_record *record)
{
    struct trace *trace = must_zalloc(sizeof *trace);
    *trace =
        (struct trace){ .id = record->head.trace_id, .uid = record->uid, .clock_offset_ns = record->clock_offset_ns };
    trace->host = tracker_host(tracker, record->hostname, record->boot_id, record->is_live, record->is_local);
    trace->counted_until_ns = tracker_counted_until_ns(tracker, record->uuid);
    uint64_t closed_at_ns = trace_positions_take(&tracker->closed, record->uuid);
    trace->reached_before_ns = MAX(closed_at_ns, trace->counted_until_ns);
    FORMAT(trace->uuid, "%s", record->uuid);
    HASH_ADD(hh, tracker->traces, id, sizeof trace->id, trace);
    DL_APPEND(trace->host->traces, trace);
    follow_wall_clock(trace);
    adopt_unwatched(trace);
}

void tracker_add_class(struct trace *trace, const struct class_record *record)
{
    struct clr_binding binding;
    if (!clr_bind(record->name, record->format, record->description, &binding))
        return;
    while (trace->binding_limit <= record->class_index)
        APPEND(trace->bindings, trace->binding_limit, NULL);
    trace->bindings[record->class_index] = memcpy(must_zalloc(sizeof binding), &binding, sizeof binding);
    trace->enabled |= UINT64_C(1) << binding.kind;

    struct process *process;
    DL_FOREACH(trace->processes, process) {
        process->coverage.enabled = trace->enabled;
        process_touch(process);
    }
}

static void charge_loss(struct process *process, const struct loss_record *loss)
{
    if (loss->head.time_ns <= process->counted_until_ns) { /* counted before the restart, or missing only now */
        process->lacks_detail |= loss->head.time_ns >= process->identity.first_seen_ns;
        process_forget_starts(process);
        return;
    }
    /* A loss with no known end, as at a file that is cut off, is put where it starts. */
    uint64_t time_ns = loss->head.time_ns == UINT64_MAX ? loss->since_ns : loss->head.time_ns;
    time_ns = MAX(process->exit_ns ? MIN(time_ns, process->exit_ns) : time_ns, process->identity.first_seen_ns);
    process_count(process, time_ns, FIGURE_EVENTS_DISCARDED, loss->events_discarded);
    process_count(process, time_ns, FIGURE_PACKETS_LOST, loss->packets_lost);
    if (loss->gaps)
        process_note_gap(process, loss->since_ns, loss->head.time_ns);
    process_forget_starts(process);
}

/* Nothing says whose events were lost, so every process that shared the buffer at the time is told. */
void tracker_note_loss(struct trace *trace, const struct loss_record *record)
{
    struct process *process;
    DL_FOREACH(trace->processes, process)
        if (process->identity.first_seen_ns <= record->head.time_ns)
            charge_loss(process, record);
    DL_FOREACH(trace->host->exited, process)
        if (process->exit_ns >= record->since_ns && text_equal(process->trace_uuid, trace->uuid))
            charge_loss(process, record);
    if (record->head.time_ns == UINT64_MAX)
        trace->open_loss = *record;
}

void tracker_charge_open_loss(struct process *process)
{
    if (process->trace->open_loss.head.time_ns)
        charge_loss(process, &process->trace->open_loss);
}

static void advance_host(struct tracker *tracker, struct host *host, uint64_t now_ns)
{
    uint64_t before_ns = host->now_ns;
    if (now_ns > before_ns) {
        host->now_ns = now_ns;
        host->now_as_of_ns = host->is_live ? monotonic_ns() : 0;
    }
    tracker_age(tracker, &host->unwatched, before_ns, host->now_ns);
    tracker_expire(tracker, host);
}

void tracker_advance(struct tracker *tracker, struct trace *trace, uint64_t watermark_ns)
{
    uint64_t before_ns = trace->now_ns;
    trace->now_ns = MAX(trace->now_ns, watermark_ns);
    follow_wall_clock(trace);
    tracker_make_room_for_others(tracker); /* first, so that a process which exits now is not the one to go */
    if (trace->host->is_local)
        tracker_collect_exits(tracker);
    tracker_age(tracker, &trace->processes, before_ns, trace->now_ns);
    advance_host(tracker, trace->host, trace->now_ns);
}

static void free_trace(struct tracker *tracker, struct trace *trace)
{
    while (trace->processes)
        tracker_move(trace->processes, NULL);
    for (size_t i = 0; i < trace->binding_limit; i++)
        free(trace->bindings[i]);
    free(trace->bindings);
    DL_DELETE(trace->host->traces, trace);
    HASH_DEL(tracker->traces, trace);
    tracker->last_trace = NULL;
    free(trace);
}

void tracker_close_trace(struct tracker *tracker, struct trace *trace, const struct closing_record *record)
{
    struct host *host = trace->host;
    tracker_advance(tracker, trace, record->head.time_ns);
    trace_positions_put(&tracker->closed, trace->uuid, MAX(record->whole_until_ns, trace->reached_before_ns));
    free_trace(tracker, trace);
    DL_FOREACH(host->traces, trace)
        adopt_unwatched(trace);
}

bool tracker_advance_unwatched_hosts(struct tracker *tracker)
{
    bool found = false;
    struct host *host, *next;
    HASH_ITER(hh, tracker->hosts, host, next) {
        if (!host->is_live || host->traces)
            continue;
        if (!host->unwatched && !host->exited) {
            HASH_DEL(tracker->hosts, host);
            free(host);
            continue;
        }
        found = true;
        uint64_t elapsed_ns = monotonic_ns() - host->now_as_of_ns;
        if (elapsed_ns < SECOND || monotonic_ns() < host->waits_until_ns)
            continue;
        if (host->is_local)
            tracker_collect_exits(tracker);
        advance_host(tracker, host, host->now_ns + elapsed_ns);
        tracker->has_news = true;
    }
    return found;
}

void tracker_clear(struct tracker *tracker)
{
    for (struct host *host = tracker->hosts; host; host = host->hh.next) {
        while (host->traces)
            free_trace(tracker, host->traces); /* NOLINT(clang-analyzer-unix.Malloc): which unlinks it */
        while (host->unwatched)
            tracker_drop(tracker, host->unwatched);
        while (host->exited)
            tracker_drop(tracker, host->exited);
    }
    HASH_RELEASE_ALL(tracker->hosts, free);
    free(tracker->closed.all);
}
