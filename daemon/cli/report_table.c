#include "cli/report_table.h"

#include "cli/amount.h"
#include "cli/grid.h"

static const struct {
    const char *heading;
    enum figure figure;
} shown[] = {
    { "METHODS", FIGURE_JIT_METHODS }, { "GENERATED", FIGURE_UNBOUNDED }, { "JIT", FIGURE_JIT_TIME },
    { "GCS", FIGURE_COLLECTIONS },     { "PAUSED", FIGURE_PAUSE_TIME },   { "ALLOCATED", FIGURE_ALLOCATED },
};

static size_t count_alerts(const struct alerts *alerts, const char *process_id)
{
    size_t count = 0;
    for (size_t i = 0; i < alerts->count; i++)
        count += text_equal(alerts->items[i]->subject.process_id, process_id);
    return count;
}

static void add_headings(struct grid *table)
{
    grid_add(table, "PID");
    grid_add(table, "SERVICE");
    grid_add(table, "SEEN");
    for (size_t i = 0; i < COUNT_OF(shown); i++)
        grid_add(table, shown[i].heading);
    grid_add(table, "ALERTS");
    grid_add(table, "FINDINGS");
}

/* Returns whether its figures are all there. */
static bool add_row(struct grid *table, const struct report_process *process, const struct alerts *alerts)
{
    const struct process_view *view = process->view;
    const struct identity *identity = &view->summary->identity;
    bool is_complete = view_is_complete(view, &process->figures, view->now_ns);
    char cell[64];
    FORMAT(cell, "%u", identity->pid);
    grid_add(table, cell);
    grid_add(table, *identity_service(identity) ? identity_service(identity) : "-");
    grid_add(table, seconds_text(to_seconds(minus_or_zero(view->end_ns, process->since_ns))).text);
    for (size_t i = 0; i < COUNT_OF(shown); i++) {
        enum figure figure = shown[i].figure;
        FORMAT(cell, "%s%s", amount_text(process->figures.of[figure], figure_table[figure].unit).text,
               is_complete ? "" : "+");
        grid_add(table, figure_is_measured(&view->summary->coverage, &process->figures, figure) ? cell : "-");
    }
    grid_add(table, count_text(count_alerts(alerts, identity->id)).text);
    grid_add(table, count_text(process->findings.count).text);
    return is_complete;
}

void report_print_table(const struct report_summary *summary)
{
    struct grid table = { .alignments = "rlrrrrrrrrr" };
    bool is_complete = true;
    add_headings(&table);
    for (size_t i = 0; i < summary->process_count; i++)
        is_complete &= add_row(&table, &summary->processes[i], &summary->alerts);
    putchar('\n');
    grid_finish(&table);
    if (!is_complete)
        puts("Events are missing from a figure with +, so it is a lower bound.");
}
