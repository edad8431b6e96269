#include "cli/report_summary.h"

/* What never got past pending was never raised. Loss is dated to the recording's end. */
static struct alerts raised_alerts(struct engine *engine, const struct roster *roster)
{
    uint64_t end_ns = 0;
    for (size_t i = 0; i < roster->count; i++)
        end_ns = MAX(end_ns, roster->views[i]->now_ns + roster->views[i]->summary->identity.clock_offset_ns);
    engine_watch_self(engine, "", end_ns);

    CLEANUP(alerts_clear) struct alerts all = alert_list_by_urgency(engine->alerts);
    struct alerts raised = { 0 };
    for (size_t i = 0; i < all.count; i++) {
        if (all.items[i]->state == ALERT_PENDING)
            continue;
        struct alert *alert = alert_copy(all.items[i]);
        if (!alert_is_about_process(alert))
            alert_set_text(&alert->host, NULL); /* which would be ours, not the recording's */
        alerts_append(&raised, alert);
    }
    return raised;
}

struct report_summary report_summary_of(struct engine *engine)
{
    struct report_summary summary = { .ingest = ingest_status(&engine->ingest), .roster = stats_roster(engine->stats) };
    summary.findings = must_zalloc(summary.roster.count * sizeof *summary.findings);
    for (size_t i = 0; i < summary.roster.count; i++) {
        AUTO_UNREF const struct detail *detail = stats_ask_and_wait(engine->stats, summary.roster.views[i], NULL);
        if (detail)
            summary.findings[i] = findings_of(detail);
    }
    summary.alerts = raised_alerts(engine, &summary.roster);
    return summary;
}

void report_summary_clear(struct report_summary *summary)
{
    for (size_t i = 0; i < summary->roster.count; i++)
        findings_clear(&summary->findings[i]);
    free(summary->findings);
    alerts_clear(&summary->alerts);
    roster_clear(&summary->roster);
    shared_unref(summary->ingest);
}
