#include "tracker/watches.h"

#include "common/clock.h"
#include "tracker/attribution.h"
#include "tracker/sources.h"

/* NULL if it is another worker's, or if a later watch or a later process has taken its place. */
static struct tracked *process_of(const struct watches *watches, const struct trace *watch)
{
    if (!watch->pid)
        return NULL;
    struct process_key key = { watch->host, watch->pid_ns, watch->pid };
    struct tracked *tracked = table_find(watches->table, &key);
    return tracked && tracked->watch_trace_id == watch->id ? tracked : NULL;
}

/* What LTTng has still to tell of it will be taken for another's. */
static void supersede(struct table *table, struct tracked *known, uint64_t time_ns)
{
    if (known->trace && !known->trace->is_watch)
        process_note_gap(known->process, known->trace->now_ns, time_ns);
    table_supersede(table, known, time_ns, false);
}

RARE static void begin(struct watches *watches, struct trace *watch, const struct event_record *first,
                       uint64_t start_ticks)
{
    struct process_key key = { watch->host, first->pid_ns, first->pid };
    struct tracked *tracked = table_find(watches->table, &key);
    uint64_t time_ns = first->head.time_ns;
    if (tracked && is_successor(tracked, start_ticks, time_ns)) {
        supersede(watches->table, tracked, time_ns);
        tracked = NULL;
    }
    tracked = tracked ?: lifetime_admit(watches->lifetime, watch, &key, start_ticks, time_ns);
    if (!tracked)
        return;
    trace_note_process(watch, first);
    sources_begin_watch(watches->table, tracked, watch, time_ns);
}

void watches_take_event(struct watches *watches, struct trace *watch, const struct event_record *record,
                        const struct clr_event *event)
{
    if (!watch->pid)
        begin(watches, watch, record, event && event->kind == CLR_IDENTITY ? event->identity.start_ticks : 0);
    struct tracked *tracked = process_of(watches, watch);
    if (tracked && event)
        sources_take_event(watches->table, tracked, watch, event);
    else if (tracked)
        sources_take_unusable_event(tracked, watch, record->head.time_ns);
}

void watches_take_loss(struct watches *watches, const struct trace *watch, const struct loss_record *loss)
{
    struct tracked *tracked = process_of(watches, watch);
    if (tracked)
        sources_take_loss(tracked, watch, loss);
}

void watches_advance(struct watches *watches, struct trace *watch, uint64_t watermark_ns)
{
    struct tracked *tracked = process_of(watches, watch);
    uint64_t before_ns = watch->now_ns;
    if (!tracked)
        return;
    trace_advance(watch, watermark_ns);
    sources_take_watermark(watches->table, tracked, watch);
    lifetime_age(watches->lifetime, table_watched_by(watches->table, watch), before_ns, watch->now_ns);
}

void watches_close(struct watches *watches, struct trace *watch, uint64_t time_ns)
{
    watches_advance(watches, watch, time_ns);
    struct tracked *tracked = process_of(watches, watch);
    if (!tracked)
        return;
    sources_end_watch(watches->table, tracked);
    if (tracked->has_exited)
        process_end_watch(tracked->process, 0);
    if (watch->host->is_local)
        watches->expects_exit_until_ns = monotonic_ns() + SECOND;
}

/* No more events will come of these, so they need not wait for their host's time. */
static void retire_ended(struct table *table, struct tracked *unwatched)
{
    struct tracked *tracked, *next;
    DL_FOREACH_SAFE(unwatched, tracked, next)
        if (tracked->process->exit_ns && tracked->process->coverage.source == SOURCE_EVENTPIPE) {
            process_advance(tracked->process, tracked->process->exit_ns);
            table_retire(table, tracked);
        }
}

bool watches_collect_exits(struct watches *watches, const struct traces *traces)
{
    if (!watches->expects_exit_until_ns)
        return false;
    if (monotonic_ns() > watches->expects_exit_until_ns)
        watches->expects_exit_until_ns = 0;
    table_collect_exits(watches->table);
    for (const struct host *host = traces_first_host(traces); host; host = host_next(host))
        if (host->is_local)
            retire_ended(watches->table, table_unwatched(watches->table, host));
    table_settle_exits(watches->table);
    return true;
}
