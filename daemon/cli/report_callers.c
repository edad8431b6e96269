#include "cli/report_callers.h"

#include "alerts/callers.h"
#include "capture/file_callers.h"

#include <libgen.h>

#define BUILD_UP MINUTE /* an alert starts at the end of the first window that is over its threshold */

static void add_to_alert(struct alert *alert, const struct process_view *view, struct file_caller_query query)
{
    uint64_t offset_ns = view->summary->identity.clock_offset_ns;
    query.compilations = callers_compilations(alert);
    query.since_ns = minus_or_zero(alert->started_unix_ns, offset_ns + BUILD_UP);
    if (alert->state == ALERT_RESOLVED)
        query.until_ns = minus_or_zero(alert->ended_unix_ns, offset_ns);
    struct error problem;
    json_auto_t *callers = file_callers_json(&query, &problem);
    if (callers)
        callers_give(alert, callers);
    else
        alert_set_text(&alert->callers_problem, problem.text);
}

static void add_to_finding(struct finding *finding, struct report_process *process, struct file_caller_query query)
{
    const uint64_t *totals = process->view->summary->history.totals.of;
    bool is_mostly_dynamic = 2 * totals[FIGURE_JIT_DYNAMIC] >= totals[FIGURE_UNBOUNDED];
    query.compilations = is_mostly_dynamic ? DYNAMIC_COMPILATIONS : OTHER_COMPILATIONS;
    struct error problem;
    process->callers = file_callers_json(&query, &problem);
    AUTO_FREE char *sentences = process->callers ? callers_sentences(process->callers) : must_strdup(problem.text);
    AUTO_FREE char *evidence = finding->evidence;
    finding->evidence = must_format("%s %s", evidence, sentences);
}

static struct finding *finding_of_storm(const struct findings *findings)
{
    for (size_t i = 0; i < findings->count; i++)
        if (text_equal(findings->items[i].code, FINDING_OF_STORM))
            return &findings->items[i];
    return NULL;
}

static bool has_storm(const struct report_summary *summary)
{
    for (size_t i = 0; i < summary->alerts.count; i++)
        if (callers_explain(summary->alerts.items[i]))
            return true;
    return finding_of_storm(&summary->processes->findings);
}

void report_add_callers(struct report_summary *summary, struct engine *engine, const char *path)
{
    /* The addresses of several processes in one file cannot be told apart. */
    if (!is_nettrace_file(path) || summary->roster.count != 1 || !summary->process_count || !has_storm(summary))
        return;
    struct report_process *process = summary->processes;
    CLEANUP(nettrace_file_free_at) struct nettrace_file *file = nettrace_file_open(path, &(struct error){ "" });
    AUTO_UNREF const struct detail *detail = stats_ask_and_wait(engine->stats, process->view, NULL);
    AUTO_FREE char *whole_path = realpath(path, NULL);
    if (!file || !detail || !whole_path)
        return;
    AUTO_UNREF const struct process_files *files = process_files_of_recording(dirname(whole_path));
    const struct file_caller_query query = { .file = file,
                                             .files = files,
                                             .detail = detail,
                                             .framework_modules = engine->api.settings->framework_modules,
                                             .until_ns = process->view->now_ns };
    for (size_t i = 0; i < summary->alerts.count; i++)
        if (callers_explain(summary->alerts.items[i]))
            add_to_alert(summary->alerts.items[i], process->view, query);
    struct finding *finding = finding_of_storm(&process->findings);
    if (finding)
        add_to_finding(finding, process, query);
}
