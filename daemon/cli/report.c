#include "app/engine.h"
#include "app/input.h"
#include "cli/command.h"
#include "cli/report_text.h"
#include "cli/report_view.h"

#include "alerts/alert_json.h"
#include "api/process_json.h"
#include "api/status.h"
#include "api/views/findings.h"
#include "common/log.h"

#include <inttypes.h>

#define PROGRESS_INTERVAL (200 * MILLISECOND)
#define ERASE_LINE "\033[K"

/* A short recording is done before any progress shows. The cursor goes back, so a warning overwrites the line. */
static void read_with_progress(struct reader *reader, struct engine *engine)
{
    bool is_terminal = isatty(STDERR_FILENO), has_shown = false;
    for (uint64_t shown_ns = monotonic_ns(); reader_step(reader);) {
        engine_take_notices(engine);
        if (!is_terminal || monotonic_ns() - shown_ns < PROGRESS_INTERVAL)
            continue;
        AUTO_UNREF const struct ingest_status *status = ingest_status(&engine->ingest);
        fprintf(stderr, ERASE_LINE "Reading: %" PRIu64 " %%, %" PRIu64 " events\r",
                100 * status->sources->bytes_read / status->sources->bytes_total, status->counters.events);
        shown_ns = monotonic_ns();
        has_shown = true;
    }
    engine_take_notices(engine);
    if (has_shown)
        fputs(ERASE_LINE, stderr);
}

/* What never got past pending was never raised. Loss is dated to the recording's end. */
static json_t *raised_alerts(struct engine *engine, const struct roster *roster)
{
    uint64_t end_ns = 0;
    for (size_t i = 0; i < roster->count; i++)
        end_ns = MAX(end_ns, roster->views[i]->now_ns + roster->views[i]->summary->identity.clock_offset_ns);
    engine_watch_self(engine, "", end_ns);

    CLEANUP(alerts_clear) struct alerts all = alert_list_by_urgency(engine->alerts);
    json_t *alerts = json_array();
    for (size_t i = 0; i < all.count; i++) {
        struct alert *alert = all.items[i];
        if (!alert_is_about_process(alert))
            alert_set_text(&alert->host, NULL); /* which would be ours, not the recording's */
        if (alert->state != ALERT_PENDING)
            json_array_append_new(alerts, alert_json(alert));
    }
    return alerts;
}

static void add_findings(json_t *rows, const struct api *api, const struct process_view *process)
{
    AUTO_UNREF const struct detail *detail = stats_ask_and_wait(api->stats, process, NULL);
    CLEANUP(findings_clear) struct findings findings = detail ? findings_of(detail) : (struct findings){ 0 };
    for (size_t i = 0; i < findings.count; i++) {
        json_t *row = finding_json(api, &findings.items[i]);
        json_object_set_new(row, "process_id", json_string(process->summary->identity.id));
        json_array_append_new(rows, row);
    }
}

static int print_report(struct engine *engine, const struct roster *roster, bool is_json)
{
    AUTO_UNREF const struct ingest_status *status = ingest_status(&engine->ingest);
    json_t *processes = json_array(), *findings = json_array();
    for (size_t i = 0; i < roster->count; i++) {
        json_array_append_new(processes, process_json(&engine->api, roster->views[i], DEFAULT_WINDOW));
        add_findings(findings, &engine->api, roster->views[i]);
    }
    json_auto_t *report = json_pack("{s:o, s:o, s:o, s:o}", "ingest", ingest_json(status, roster), "processes",
                                    processes, "alerts", raised_alerts(engine, roster), "findings", findings);
    if (is_json) {
        AUTO_FREE char *text = json_render(report, true);
        fputs(text, stdout);
    } else {
        report_print(report);
    }
    return finish_output();
}

static int read_and_print(struct engine *engine, const struct invocation *invocation, struct report_view *view,
                          bool is_json)
{
    struct error error;
    struct reader *reader = input_open_recording(&engine->ingest, invocation->operands[0], &error);
    if (!reader) {
        log_error("%s", error.text);
        return EXIT_FAILURE;
    }
    read_with_progress(reader, engine);
    reader_free(reader);
    CLEANUP(roster_clear) struct roster roster = stats_roster(engine->stats);
    return view ? report_view_print(view, &roster, invocation_option(invocation, "process"))
                : print_report(engine, &roster, is_json);
}

static int report(struct invocation *invocation)
{
    const char *format = invocation_option(invocation, "format") ?: "text",
               *path = invocation_option(invocation, "view");
    if (!text_equal(format, "text") && !text_equal(format, "json"))
        return usage_error(invocation->command, "--format \"%s\": expected text or json", format);
    if (invocation_option(invocation, "process") && !path)
        return usage_error(invocation->command, "--process needs --view");
    struct error error;
    AUTO_CONFIGURATION struct configuration *configuration =
        configuration_load(&invocation->flags, invocation_option(invocation, "config"), &error);
    if (!configuration) {
        log_error("%s", error.text);
        return EXIT_FAILURE;
    }

    struct engine engine = { 0 };
    CLEANUP(report_view_clear) struct report_view view = { 0 };
    engine_start(&engine, configuration, NULL);
    int status = path && !report_view_parse(&view, &engine.api, path, &error)
                     ? usage_error(invocation->command, "--view \"%s\": %s", path, error.text)
                     : read_and_print(&engine, invocation, path ? &view : NULL, text_equal(format, "json"));
    engine_stop(&engine);
    return status;
}

const struct command command_report = {
    .name = "report",
    .operands = "TRACE",
    .summary = "Analyse a recording: a folder with traces at any depth, or perfcollect's .trace.zip.",
    .min_operands = 1,
    .max_operands = 1,
    .setting_flags = " workers max-processes detail-memory exception-messages ",
    .options = { { "format", "text|json", "How to print the summary. Default: text." },
                 { "view", "NAME[?QUERY]",
                   "Print what /api/v1/processes/ID/NAME would answer, such as jit, gc or 'timeline?format=text'." },
                 { "process", "PID|NAME|ID", "The process to view, if the recording has several." },
                 CONFIG_OPTION },
    .run = report,
};
