#include "tracker/restore.h"

#include "common/text.h"

static uint64_t watched_until_ns(const struct tracked *tracked)
{
    if (tracked->trace)
        return tracked->trace->now_ns;
    return tracked->process->unwatched_ns ?: tracked->key.host->now_ns;
}

struct tracking_state tracking_state_of(const struct tracked *tracked)
{
    const struct process *process = tracked->process;
    struct tracking_state state = {
        .uid = tracked->uid,
        .now_ns = MAX(watched_until_ns(tracked), tracked->counted_until_ns),
        .observed_ns = process->observed_ns,
        .gap_end_ns = process->gap_end_ns,
        .unwatched_ns = process->unwatched_ns,
        .exit_ns = process->exit_ns,
        .is_local = tracked->key.host->is_local,
        .has_exited = tracked->has_exited,
        .is_current = tracked->is_current,
    };
    FORMAT(state.boot_id, "%s", tracked->key.host->key.boot_id);
    FORMAT(state.trace_uuid, "%s", tracked->trace_uuid);
    return state;
}

void restore_process(struct table *table, struct traces *traces, struct process_context *context,
                     const struct saved_stats *all, struct saved_process *saved)
{
    const struct identity *identity = &saved->summary.identity;
    struct tracking_state state = saved->tracking;
    const struct host *host = traces_restore_host(
        traces, identity->host, state.boot_id, text_equal(state.boot_id, all->boot_id), state.now_ns, all->downtime_ns);
    state.now_ns = MAX(state.now_ns, identity->last_seen_ns);
    bool has_rebooted = state.is_local && !host->is_local;
    if (has_rebooted && !state.exit_ns)
        state.exit_ns = state.now_ns;

    struct process_memory memory = {
        .coverage = &saved->summary.coverage,
        .history = &saved->summary.history,
        .distributions = &saved->summary.distributions,
        .modules = &saved->modules,
        .verdicts = saved->verdicts,
        .observed_ns = state.observed_ns,
        .gap_end_ns = state.gap_end_ns,
        .unwatched_ns = state.has_exited ? state.unwatched_ns : state.now_ns,
        .exit_ns = state.exit_ns,
    };
    struct process *process = process_new(identity, context);
    process_resume(process, &memory);
    table_add_restored(table, process, host, &state);
}
