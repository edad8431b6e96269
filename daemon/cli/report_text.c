#include "cli/report_text.h"

#include "analysis/notes.h"
#include "common/base.h"
#include "stats/figures.h"

#include <inttypes.h>

#define LABEL_WIDTH 26

struct amount {
    char text[48];
};

static struct amount count_text(uint64_t count)
{
    struct amount amount;
    char digits[24], *end = amount.text;
    FORMAT(digits, "%" PRIu64, count);
    for (size_t left = strlen(digits), i = 0; left; left--) {
        *end++ = digits[i++];
        if (left > 1 && left % 3 == 1)
            *end++ = ',';
    }
    *end = '\0';
    return amount;
}

static struct amount bytes_text(double bytes)
{
    struct amount amount;
    if (bytes < 1e3)
        FORMAT(amount.text, "%.0f B", bytes);
    else if (bytes < 1e6)
        FORMAT(amount.text, "%.1f kB", bytes / 1e3);
    else if (bytes < 1e9)
        FORMAT(amount.text, "%.1f MB", bytes / 1e6);
    else
        FORMAT(amount.text, "%.2f GB", bytes / 1e9);
    return amount;
}

static struct amount seconds_text(double seconds)
{
    struct amount amount;
    if (seconds < 1)
        FORMAT(amount.text, "%.1f ms", 1000 * seconds);
    else
        FORMAT(amount.text, "%.2f s", seconds);
    return amount;
}

static struct amount amount_text(uint64_t value, enum unit unit)
{
    if (unit == UNIT_COUNT)
        return count_text(value);
    return unit == UNIT_TIME ? seconds_text(to_seconds(value)) : bytes_text((double)value);
}

/* The text may come from a traced program, so it is never printed as it is. */
static void print_text(const char *before, const char *text, const char *if_empty)
{
    AUTO_FREE char *printable = text_printable(*text ? text : if_empty);
    printf("%s%s", before, printable);
}

/* "jit.by_tier.tier0" is the group "jit", the row "by tier" and the part "tier0". Parts that are 0 are left out. */
static void print_figures(const struct process_view *process)
{
    const struct figures *totals = &process->summary->history.totals;
    char last_group[64] = "", last_row[64] = "";
    bool is_complete = view_is_complete(process, totals, process->now_ns);
    for (enum figure figure = 0; figure < FIGURE_COUNT; figure++) {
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

static void print_process(const struct process_view *process, const struct findings *findings,
                          const struct links *links)
{
    const struct identity *identity = &process->summary->identity;
    print_text("\n", identity->name, "(name unknown)");
    printf(", pid %u", identity->pid);
    print_text(" on ", identity->host, "an unknown host");
    print_text(", .NET ", identity->runtime_version, "version unknown");
    printf(", state %s\n  seen from %s to %s", process_state_names[process->state],
           time_format(identity->first_seen_ns + identity->clock_offset_ns).text,
           time_format(identity->last_seen_ns + identity->clock_offset_ns).text);

    CLEANUP(notes_clear) struct notes notes = notes_of(process);
    for (size_t i = 0; i < notes.count; i++)
        printf("\n  note: %s", notes.items[i].message);
    print_figures(process);
    for (size_t i = 0; i < findings->count; i++) {
        const struct finding *finding = &findings->items[i];
        AUTO_FREE char *link = link_to_manual(links, "findings.md", finding->code);
        printf("  finding: %s", finding->title);
        print_text(". ", finding->evidence, "");
        printf(" See %s\n", link);
    }
}

static void print_alert(const struct alert *alert)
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
    print_text("\n  ", alert->advice, "");
    putchar('\n');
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

void report_print_text(const struct report_summary *summary, const struct links *links)
{
    size_t count = summary->roster.count;
    printf("%s events, %zu .NET process%s\n", count_text(summary->ingest->counters.events).text, count,
           count == 1 ? "" : "es");
    print_what_is_missing(summary);
    if (!count)
        puts("The recording holds no JIT, loader or GC events of the runtime.");
    for (size_t i = 0; i < summary->alerts.count; i++)
        print_alert(summary->alerts.items[i]);
    for (size_t i = 0; i < count; i++)
        print_process(summary->roster.views[i], &summary->findings[i], links);
}
