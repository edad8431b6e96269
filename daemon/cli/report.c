#include "cli/command.h"
#include "cli/engine.h"
#include "cli/report_text.h"

#include "common/log.h"
#include "http/process_json.h"
#include "http/status.h"
#include "pipeline/replay.h"

#include <inttypes.h>

#define PROGRESS_INTERVAL (200 * MILLISECOND)
#define ERASE_LINE "\033[K"

/* A short recording is done before any progress shows. The cursor goes back, so a warning overwrites the line. */
static void read_with_progress(struct replay *replay, struct ingest *ingest)
{
    bool is_terminal = isatty(STDERR_FILENO), has_shown = false;
    for (uint64_t shown_ns = monotonic_ns(); replay_step(replay);) {
        if (!is_terminal || monotonic_ns() - shown_ns < PROGRESS_INTERVAL)
            continue;
        AUTO_UNREF const struct ingest_status *status = ingest_status(ingest);
        fprintf(stderr, ERASE_LINE "Reading: %" PRIu64 " %%, %" PRIu64 " events\r",
                100 * status->sources->bytes_read / status->sources->bytes_total, status->counters.events);
        shown_ns = monotonic_ns();
        has_shown = true;
    }
    if (has_shown)
        fputs(ERASE_LINE, stderr);
}

static json_t *report_json(struct engine *engine)
{
    AUTO_UNREF const struct ingest_status *status = ingest_status(&engine->ingest);
    CLEANUP(roster_clear) struct roster roster = stats_roster(engine->stats);
    json_t *processes = json_array();
    for (size_t i = 0; i < roster.count; i++)
        json_array_append_new(processes, process_json(roster.views[i], DEFAULT_WINDOW));
    return json_pack("{s:o, s:o, s:[]}", "ingest", ingest_json(status, &roster), "processes", processes, "alerts");
}

static int report(struct invocation *invocation)
{
    const char *format = invocation_option(invocation, "format") ?: "text";
    if (!text_equal(format, "text") && !text_equal(format, "json"))
        return usage_error(invocation->command, "--format \"%s\": expected text or json", format);

    struct engine engine;
    struct error error;
    engine_start(&engine, &invocation->settings);
    struct replay *replay = replay_open(&engine.ingest, invocation->operands[0], &error);
    if (!replay) {
        log_error("%s", error.text);
        engine_stop(&engine);
        return EXIT_FAILURE;
    }
    read_with_progress(replay, &engine.ingest);
    json_auto_t *json = report_json(&engine);
    replay_free(replay);
    engine_stop(&engine);

    if (text_equal(format, "json")) {
        AUTO_FREE char *text = json_render(json, true);
        fputs(text, stdout);
    } else {
        report_print(json);
    }
    return finish_output();
}

const struct command command_report = {
    .name = "report",
    .operands = "TRACE",
    .summary = "Analyse a recording: a folder with traces at any depth, or perfcollect's .trace.zip.",
    .min_operands = 1,
    .max_operands = 1,
    .setting_flags = " workers max-processes ",
    .options = { { "format", "text|json", "How to print it. Default: text." } },
    .run = report,
};
