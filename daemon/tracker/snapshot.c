#include "tracker/tracker.h"

#define HEARD_LATELY (30 * SECOND)

const char *const process_state_names[] = { "running", "exited", "unknown", NULL };

static void release_summary(void *block)
{
    history_clear(&((struct summary *)block)->history);
}

void view_release(struct process_view *view)
{
    shared_unref(view->summary);
    shared_unref(view->verdicts);
}

static void release_snapshot(void *block)
{
    struct snapshot *snapshot = block;
    for (size_t i = 0; i < snapshot->count; i++)
        view_release(&snapshot->views[i]);
    free(snapshot->traces);
}

static const struct summary *summary_of(struct process *process)
{
    if (!process->summary) {
        struct summary *summary = shared_new(sizeof *summary, release_summary);
        tally_fold(&process->tally);
        *summary = (struct summary){ process->identity, process->coverage, history_share(&process->tally.history),
                                     *(process->before_repeats ?: &process->distributions) };
        summary->coverage.is_in_proc = process->presence == PRESENCE_FOUND && !process->exit_ns;
        summary->coverage.is_hidden =
            process->host->is_local && process->presence == PRESENCE_HIDDEN && !process->identity.host_pid;
        process->summary = summary;
    }
    return shared_ref(process->summary);
}

/* An idle process emits nothing, so without /proc only a recent event says that it lives. */
static enum process_state state_of(const struct process *process, uint64_t now_ns)
{
    if (process->has_exited)
        return STATE_EXITED;
    bool heard_lately = process->host->is_live && now_ns - process->identity.last_seen_ns < HEARD_LATELY;
    return process->presence == PRESENCE_FOUND || heard_lately ? STATE_RUNNING : STATE_UNKNOWN;
}

struct process_view tracker_view(const struct tracker *tracker, struct process *process)
{
    uint64_t last_seen_ns = process->identity.last_seen_ns;
    uint64_t now_ns = MAX(process->trace ? process->trace->now_ns : process->host->now_ns,
                          MAX(last_seen_ns, process->counted_until_ns));
    return (struct process_view){
        .summary = summary_of(process),
        .verdicts = shared_ref(process->verdicts),
        .worker = tracker->index,
        .state = state_of(process, now_ns),
        .now_ns = now_ns,
        .end_ns = process->has_exited ? MIN(MAX(process->exit_ns, last_seen_ns), now_ns) : now_ns,
        .unwatched_ns = process->unwatched_ns,
    };
}

static void add_views(const struct tracker *tracker, struct snapshot *snapshot, struct process *list)
{
    struct process *process;
    DL_FOREACH(list, process)
        snapshot->views[snapshot->count++] = tracker_view(tracker, process);
}

void tracker_publish(struct tracker *tracker)
{
    struct snapshot *snapshot =
        shared_new(sizeof *snapshot + tracker->process_count * sizeof *snapshot->views, release_snapshot);
    snapshot->generation = ++tracker->generation;
    snapshot->taken_ns = tracker->published_ns = monotonic_ns();
    snapshot->counters = tracker->counters;
    snapshot->counters.detail_evicted = tracker->context.pool.records_evicted;
    for (size_t i = 0; i < tracker->closed.count; i++)
        APPEND(snapshot->traces, snapshot->trace_count, tracker->closed.all[i]);
    for (const struct host *host = tracker->hosts; host; host = host->hh.next) {
        const struct trace *trace;
        DL_FOREACH(host->traces, trace) {
            add_views(tracker, snapshot, trace->processes);
            struct trace_position position = { .time_ns = MAX(trace->now_ns, trace->reached_before_ns) };
            memcpy(position.uuid, trace->uuid, sizeof position.uuid);
            APPEND(snapshot->traces, snapshot->trace_count, position);
        }
        add_views(tracker, snapshot, host->unwatched);
        add_views(tracker, snapshot, host->exited);
    }
    shelf_put(&tracker->snapshot, snapshot);
    tracker->has_news = false;
}

struct window view_window(const struct process_view *view, uint64_t span_ns)
{
    return history_window(&view->summary->history, view->summary->identity.first_seen_ns, view->now_ns, span_ns);
}

bool view_is_complete(const struct process_view *view, const struct figures *figures, uint64_t to_ns)
{
    /* The traces of one session end a moment apart, which is no gap. */
    return figures_are_whole(figures) &&
           (!view->unwatched_ns || MIN(to_ns, view->end_ns) <= view->unwatched_ns + SECOND);
}
