#include "cli/report_text.h"

#include "analysis/notes.h"
#include "cli/amount.h"
#include "cli/report_table.h"

#define LABEL_WIDTH 26

/* The text may come from a traced program, so it is never printed as it is. */
static void print_text(const char *before, const char *text, const char *if_empty)
{
    AUTO_FREE char *printable = text_printable(*text ? text : if_empty);
    printf("%s%s", before, printable);
}

/* "jit.by_tier.tier0" is the group "jit", the row "by tier" and the part "tier0". Parts that are 0 are left out. */
static void print_figures(const struct process_view *process, const struct figures *totals)
{
    char last_group[64] = "", last_row[64] = "";
    bool is_complete = view_is_complete(process, totals, process->now_ns);
    for (enum figure figure = 0; figure < FIGURE_COUNT; figure++) {
        if (figure_is_sampled(figure)) /* a recording has none */
            continue;
        if (figure_is_gauge(figure)) /* the text tells what happened, not how things stand at the end */
            continue;
        char path[64], *part = path;
        FORMAT(path, "%s", figure_table[figure].path);
        bool is_measured = figure_is_measured(&process->summary->coverage, totals, figure);
        uint64_t value = is_measured ? totals->of[figure] : 0;
        char *group = strsep(&part, "."), *row = strsep(&part, ".");
        if ((part && value == 0) || (is_complete && figure_table[figure].aspect == ASPECT_ALWAYS))
            continue;
        for (char *underscore; (underscore = strchr(row, '_'));)
            *underscore = ' ';

        if (part && text_equal(row, last_row))
            printf(", ");
        else
            printf("\n  %-12s%-*s", text_equal(group, last_group) ? "" : group, LABEL_WIDTH, row);
        printf("%s%s%s", part ?: "", part ? " " : "",
               is_measured ? amount_text(value, figure_table[figure].unit).text : "not measured");
        FORMAT(last_group, "%s", group);
        FORMAT(last_row, "%s", row);
    }
    putchar('\n');
}

static void print_process(const struct report_process *reported, const struct links *links)
{
    const struct process_view *process = reported->view;
    const struct findings *findings = &reported->findings;
    const struct identity *identity = &process->summary->identity;
    print_text("\n", identity->name, "(name unknown)");
    printf(", pid %u", identity->pid);
    print_text(" on ", identity->host, "an unknown host");
    print_text(", .NET ", identity->runtime_version, "version unknown");
    printf(", state %s\n  seen from %s to %s", process_state_names[process->state],
           time_format(identity->first_seen_ns + identity->clock_offset_ns).text,
           time_format(identity->last_seen_ns + identity->clock_offset_ns).text);
    if (reported->is_cut)
        printf("\n  figures since %s", time_format(reported->since_ns + identity->clock_offset_ns).text);

    CLEANUP(notes_clear) struct notes notes = notes_of(process);
    for (size_t i = 0; i < notes.count; i++)
        printf("\n  note: %s", notes.items[i].message);
    print_figures(process, &reported->figures);
    for (size_t i = 0; i < findings->count; i++) {
        const struct finding *finding = &findings->items[i];
        AUTO_FREE char *link = link_to_manual(links, "findings.md", finding->code);
        printf("  finding: %s", finding->title);
        print_text(". ", finding->evidence, "");
        printf(" See %s\n", link);
    }
}

static bool repeats_advice(const struct alerts *alerts, size_t index)
{
    for (size_t i = 0; i < index; i++)
        if (text_equal(alerts->items[i]->advice, alerts->items[index]->advice))
            return true;
    return false;
}

static void print_alert(const struct alert *alert, bool gives_advice)
{
    print_text("\nAlert ", alert->subject.rule, "");
    print_text(" (", alert->severity, "");
    printf(") from %s to %s", time_format(alert->started_unix_ns).text,
           alert->state == ALERT_RESOLVED ? time_format(alert->ended_unix_ns).text : "the end");
    print_text("\n  ", alert->summary, "");
    for (const struct alert_cause *cause = alert->causes; cause < alert->causes + alert->cause_count; cause++) {
        printf("\n  %10s methods", count_text(cause->methods).text);
        print_text("  ", cause->family, "");
        printf(" (%s)", cause_name(cause->cause));
        print_text(", such as ", cause->sample, "");
    }
    if (*alert->callers_summary || *alert->callers_problem)
        print_text("\n  ", alert->callers_summary, alert->callers_problem);
    if (gives_advice)
        print_text("\n  ", alert->advice, "");
    putchar('\n');
}

static int by_start(const void *left, const void *right)
{
    const struct alert *a = *(struct alert *const *)left, *b = *(struct alert *const *)right;
    if (a->started_unix_ns != b->started_unix_ns)
        return a->started_unix_ns < b->started_unix_ns ? -1 : 1;
    if (a->pid != b->pid)
        return a->pid < b->pid ? -1 : 1;
    return strcmp(a->subject.rule, b->subject.rule);
}

static void print_alerts(const struct alerts *by_urgency)
{
    CLEANUP(alerts_clear) struct alerts alerts = alerts_copy(by_urgency);
    if (alerts.count)
        qsort(alerts.items, alerts.count, sizeof(struct alert *), by_start);
    for (size_t i = 0; i < alerts.count; i++)
        print_alert(alerts.items[i], !repeats_advice(&alerts, i));
}

static void print_what_is_missing(const struct report_summary *summary)
{
    const struct {
        uint64_t count;
        const char *what;
    } losses[] = {
        { summary->ingest->counters.events_discarded, "events discarded by the tracer" },
        { summary->ingest->counters.packets_lost, "packets missing or damaged" },
        { summary->ingest->counters.damaged_places, "places that could not be decoded" },
        { summary->ingest->counters.events_without_pid, "CLR events that name no process" },
        { summary->ingest->counters.events_oversized, "CLR events that were too large" },
        { summary->roster.counters.events_malformed, "malformed CLR events" },
        { summary->roster.counters.events_over_process_limit, "CLR events past --max-processes" },
        { summary->roster.counters.processes_evicted, "exited processes past --max-processes" },
    };
    for (size_t i = 0; i < COUNT_OF(losses); i++)
        if (losses[i].count)
            printf("Incomplete: %s: %s.\n", losses[i].what, count_text(losses[i].count).text);
}

static void print_heading(const struct report_summary *summary)
{
    const struct report_scope *scope = &summary->scope;
    size_t count = summary->roster.count;
    printf("%s events, %zu .NET process%s", count_text(summary->ingest->counters.events).text, count,
           count == 1 ? "" : "es");
    if (scope->to_unix_ns)
        printf(", up to %s", time_format(scope->to_unix_ns).text);
    putchar('\n');
    print_what_is_missing(summary);
    if (scope->from_unix_ns && summary->process_count)
        printf("Figures count from the ten seconds that hold %s.\n", time_format(scope->from_unix_ns).text);
}

void report_print_text(const struct report_summary *summary, const struct links *links)
{
    const struct report_scope *scope = &summary->scope;
    print_heading(summary);
    if (summary->process_count)
        report_print_table(summary);
    else if (scope->from_unix_ns || scope->to_unix_ns)
        puts("The recording shows no process in that time.");
    else
        puts("The recording holds no JIT, loader or GC events of the runtime.");
    print_alerts(&summary->alerts);

    if (summary->process_count > 1 && !scope->process) {
        puts("\nFor a process's figures, notes and findings, add --process PID; for all, --process '*'.");
        return;
    }
    for (size_t i = 0; i < summary->process_count; i++)
        print_process(&summary->processes[i], links);
}
