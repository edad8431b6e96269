#include "app/engine.h"
#include "app/input.h"
#include "cli/command.h"
#include "cli/report_json.h"
#include "cli/report_text.h"
#include "cli/report_view.h"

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

static int print_summary(struct engine *engine, bool is_json)
{
    CLEANUP(report_summary_clear) struct report_summary summary = report_summary_of(engine);
    if (is_json)
        report_print_json(&summary, &engine->api);
    else
        report_print_text(&summary, engine->api.links);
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
    if (!view)
        return print_summary(engine, is_json);
    CLEANUP(roster_clear) struct roster roster = stats_roster(engine->stats);
    return report_view_print(view, &roster, invocation_option(invocation, "process"));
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
    int status;
    if (path && !report_view_parse(&view, &engine.api, path, &error))
        status = usage_error(invocation->command, "--view \"%s\": %s", path, error.text);
    else
        status = read_and_print(&engine, invocation, path ? &view : NULL, text_equal(format, "json"));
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
