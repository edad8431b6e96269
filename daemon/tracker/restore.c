#include "tracker/tracker.h"

#define TIME_TO_RECONNECT (5 * SECOND)

struct saved_process *saved_process_new(void)
{
    struct saved_process *saved = must_zalloc(sizeof *saved);
    struct tally tally;
    tally_init(&tally);
    saved->summary.history = tally.history;
    return saved;
}

void saved_process_free(struct saved_process *saved)
{
    history_clear(&saved->summary.history);
    modules_clear(&saved->modules);
    shared_unref(saved->verdicts);
    free(saved);
}

void saved_stats_clear(struct saved_stats *saved)
{
    for (size_t i = 0; i < saved->process_count; i++)
        saved_process_free(saved->processes[i]);
    free(saved->processes);
    free(saved->traces);
    *saved = (struct saved_stats){ 0 };
}

struct tracking_state tracker_tracking_state(const struct process *process)
{
    struct tracking_state where = {
        .uid = process->uid,
        .now_ns = MAX(process->trace ? process->trace->now_ns : process->unwatched_ns ?: process->host->now_ns,
                      process->counted_until_ns),
        .observed_ns = process->observed_ns,
        .gap_end_ns = process->gap_end_ns,
        .unwatched_ns = process->unwatched_ns,
        .exit_ns = process->exit_ns,
        .is_local = process->host->is_local,
        .has_exited = process->has_exited,
        .is_current = process->is_current,
    };
    FORMAT(where.boot_id, "%s", process->host->key.boot_id);
    FORMAT(where.trace_uuid, "%s", process->trace_uuid);
    return where;
}

static struct host *restore_host(struct tracker *tracker, const struct saved_stats *all,
                                 const struct saved_process *saved)
{
    const struct tracking_state *where = &saved->tracking;
    struct host *host = tracker_host(tracker, saved->summary.identity.host, where->boot_id, true,
                                     text_equal(where->boot_id, all->boot_id));
    host->now_ns = MAX(host->now_ns, where->now_ns);
    uint64_t downtime_ns = host->is_local ? minus_or_zero(monotonic_ns(), host->now_ns) : all->downtime_ns;
    host->now_as_of_ns = monotonic_ns() - downtime_ns; /* may wrap, as differences from it then do */
    host->waits_until_ns = monotonic_ns() + TIME_TO_RECONNECT;
    return host;
}

void tracker_restore(struct tracker *tracker, const struct saved_stats *all, struct saved_process *saved)
{
    if (!tracker_make_room(tracker))
        return;
    const struct tracking_state *where = &saved->tracking;
    struct process *process = process_new(&saved->summary.identity, &tracker->context);
    process->coverage = saved->summary.coverage;
    process->tally.history = history_share(&saved->summary.history);
    process->distributions = saved->summary.distributions;
    process->before_repeats =
        memcpy(must_zalloc(sizeof process->distributions), &process->distributions, sizeof process->distributions);
    process->modules = saved->modules;
    saved->modules = (struct modules){ 0 };
    process->verdicts = shared_ref(saved->verdicts);
    process->repeats_until_ns = process->identity.last_seen_ns;
    process->counted_until_ns = MAX(where->now_ns, process->repeats_until_ns);
    process->lacks_detail = true;

    process->host = restore_host(tracker, all, saved);
    process->key = (struct process_key){ process->host, process->identity.pid_ns, process->identity.pid };
    process->uid = where->uid;
    process->observed_ns = where->observed_ns;
    process->gap_end_ns = where->gap_end_ns;
    process->unwatched_ns = where->has_exited ? where->unwatched_ns : process->counted_until_ns;
    process->exit_ns = where->exit_ns;
    if (where->is_local && !process->host->is_local) /* the machine has rebooted */
        process->exit_ns = process->exit_ns ?: process->counted_until_ns;
    process->presence = process->host->is_local && !where->has_exited ? PRESENCE_UNCHECKED : PRESENCE_HIDDEN;
    FORMAT(process->trace_uuid, "%s", where->trace_uuid);
    tracker_take_in(tracker, process, where->is_current, where->has_exited);
}

uint64_t tracker_counted_until_ns(const struct tracker *tracker, const char *trace_uuid)
{
    for (size_t i = 0; i < tracker->rules->resumed_count; i++)
        if (text_equal(tracker->rules->resumed[i].uuid, trace_uuid))
            return tracker->rules->resumed[i].time_ns;
    return 0;
}
