#include "cli/report_summary.h"

#include "cli/selection.h"

static bool is_alert_in_scope(const struct report_summary *summary, const struct alert *alert)
{
    if (alert->state == ALERT_RESOLVED && alert->ended_unix_ns < summary->scope.from_unix_ns)
        return false;
    if (!summary->scope.process || !alert_is_about_process(alert))
        return true;
    const struct process_view *view = roster_find(&summary->roster, alert->subject.process_id);
    return view && is_selected(&view->summary->identity, summary->scope.process);
}

/* What never got past pending was never raised. Loss is dated to the recording's end. */
static struct alerts raised_alerts(struct engine *engine, const struct report_summary *summary)
{
    const struct roster *roster = &summary->roster;
    uint64_t end_ns = 0;
    for (size_t i = 0; i < roster->count; i++)
        end_ns = MAX(end_ns, roster->views[i]->now_ns + roster->views[i]->summary->identity.clock_offset_ns);
    engine_watch_self(engine, "", end_ns);

    struct alerts raised = { 0 };
    if (end_ns < summary->scope.from_unix_ns)
        return raised;
    CLEANUP(alerts_clear) struct alerts all = alert_list_by_urgency(engine->alerts);
    for (size_t i = 0; i < all.count; i++) {
        if (all.items[i]->state == ALERT_PENDING || !is_alert_in_scope(summary, all.items[i]))
            continue;
        struct alert *alert = alert_copy(all.items[i]);
        if (!alert_is_about_process(alert))
            alert_set_text(&alert->host, NULL); /* which would be ours, not the recording's */
        alerts_append(&raised, alert);
    }
    return raised;
}

/* Starts with the bucket that holds `from_ns`. False if history does not reach that far. */
static bool cut_figures(struct report_process *process, uint64_t from_ns)
{
    const struct process_view *view = process->view;
    uint64_t first_seen_ns = view->summary->identity.first_seen_ns;
    uint64_t wanted_ns = MAX(from_ns, first_seen_ns) / HISTORY_BUCKET * HISTORY_BUCKET;
    uint64_t kept_ns = minus_or_zero(view->end_ns, LONGEST_WINDOW);
    process->window_ns = view->now_ns - MAX(wanted_ns, kept_ns);
    if (wanted_ns <= first_seen_ns)
        return true;
    struct window window = view_window(view, process->window_ns);
    process->figures = window.figures;
    process->since_ns = window.from_ns;
    process->is_cut = true;
    return wanted_ns >= kept_ns;
}

static void add_process(struct report_summary *summary, struct stats *stats, const struct process_view *view)
{
    const struct identity *identity = &view->summary->identity;
    uint64_t from_ns = minus_or_zero(summary->scope.from_unix_ns, identity->clock_offset_ns);
    if (view->end_ns < from_ns || !is_selected(identity, summary->scope.process))
        return;
    struct report_process process = { .view = view,
                                      .window_ns = DEFAULT_WINDOW,
                                      .figures = view->summary->history.totals,
                                      .since_ns = identity->first_seen_ns };
    if (summary->scope.from_unix_ns && !cut_figures(&process, from_ns))
        summary->lacks_history = true;
    AUTO_UNREF const struct detail *detail = stats_ask_and_wait(stats, view, NULL);
    if (detail)
        process.findings = findings_of(detail);
    APPEND(summary->processes, summary->process_count, process);
}

struct report_summary report_summary_of(struct engine *engine, const struct report_scope *scope)
{
    struct report_summary summary = { .scope = *scope,
                                      .ingest = ingest_status(&engine->ingest),
                                      .roster = stats_roster(engine->stats) };
    for (size_t i = 0; i < summary.roster.count; i++)
        add_process(&summary, engine->stats, summary.roster.views[i]);
    summary.alerts = raised_alerts(engine, &summary);
    return summary;
}

void report_summary_clear(struct report_summary *summary)
{
    for (size_t i = 0; i < summary->process_count; i++) {
        findings_clear(&summary->processes[i].findings);
        json_decref(summary->processes[i].callers);
    }
    free(summary->processes);
    alerts_clear(&summary->alerts);
    roster_clear(&summary->roster);
    shared_unref(summary->ingest);
}
