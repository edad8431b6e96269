#include "capture/stacks_job.h"

#include "analysis/code_map.h"
#include "capture/callers.h"
#include "capture/stacks_json.h"
#include "common/log.h"
#include "common/shared.h"

#include <poll.h>

#define CATCH_UP_SLACK (2 * SECOND)
#define CATCH_UP_STEP_MS 50
#define FIRST_WITH_CHEAP_IL_MAPS 10 /* on .NET 9 they make a rundown's stall nine times as long */

/* The methods that were compiled during the capture reach the code map only with LTTng's next delivery. */
static const struct detail *detail_as_of(const struct job_context *job, uint64_t time_ns, const struct rundown *rundown)
{
    struct stats *stats = job->stats;
    for (uint64_t deadline_ns = monotonic_ns() + 2 * job->settings->live_timer_ns + CATCH_UP_SLACK;;) {
        CLEANUP(roster_clear) struct roster roster = stats_roster(stats);
        const struct process_view *view = roster_find(&roster, job->process->summary->identity.id);
        if (!view || view->now_ns >= time_ns || monotonic_ns() > deadline_ns ||
            poll(&(struct pollfd){ job->cancel_fd, POLLIN, 0 }, 1, CATCH_UP_STEP_MS))
            return view ? stats_ask_and_wait(stats, view, rundown) : NULL;
    }
}

/* Hands the process's worker what its events have not told. */
static void share_rundown(const struct job_context *job, const struct detail *detail, const struct samples *samples)
{
    AUTO_ENTRIES struct entries known = code_map_at(&detail->journals, UINT64_MAX);
    AUTO_FREE const struct clr_event **news = NULL;
    size_t count = 0;
    for (const struct clr_event *event = samples->rundown; event != samples->rundown + samples->rundown_count; event++)
        if (event->kind != CLR_METHOD_LOAD ||
            (event->method.flags & METHOD_JITTED && !code_map_find(&known, event->method.address)))
            APPEND(news, count, event);
    shared_unref(detail_as_of(
        job, 0, &(struct rundown){ .events = news, .count = count, .is_whole = samples->has_whole_rundown }));
}

static void share_exception_types(const struct job_context *job, const struct capture *capture)
{
    struct rundown news = { .exception_types = &capture->samples.exception_types, .since_ns = capture->started_ns };
    shared_unref(detail_as_of(job, 0, &news));
}

static json_t *run(struct job_context *job, const void *given_order, struct error *error)
{
    const struct identity *identity = &job->process->summary->identity;
    uint32_t pid = identity->host_pid;
    struct capture_order order = *(const struct capture_order *)given_order;
    order.duration_ns = order.duration_ns ?: job->settings->capture_ns;
    order.max_bytes = job->settings->capture_bytes;
    order.wants_il_maps = identity_runtime_major(identity) >= FIRST_WITH_CHEAP_IL_MAPS;
    log_info("capturing %s stacks of process %s for %s%s", stack_kind_names[order.kind], identity->id,
             duration_format(order.duration_ns).text, order.wants_rundown ? ", with a rundown" : "");

    CLEANUP(mappings_clear) struct mappings before = mappings_read(pid);
    AUTO_UNREF const struct process_files *files = process_files_open(pid);
    CLEANUP(capture_clear) struct capture capture = { 0 };
    bool is_good = capture_run(&capture, pid, &order, job->cancel_fd, error);
    job->has_cost_process = capture.started_ns;
    if (!is_good)
        return NULL;
    CLEANUP(mappings_clear) struct mappings after = mappings_read(pid); /* none if it has exited */
    AUTO_UNREF const struct detail *detail = detail_as_of(job, capture.ended_ns, NULL);
    if (!detail) {
        fail(error, "the process has exited");
        return NULL;
    }
    CLEANUP(symbols_free_at)
    struct symbols *symbols =
        symbols_new(detail, &capture, after.count ? &after : &before, job->settings->framework_modules);
    json_t *callers = callers_json(&capture.samples, symbols, files, job->cancel_fd);
    json_t *result = stacks_json(&capture, symbols, callers, &detail->view.summary->identity, order.wants_rundown);
    if (capture.samples.rundown_count &&
        (!detail_knows_all_code(detail) || journals_lost_lasting_code(&detail->journals)))
        share_rundown(job, detail, &capture.samples);
    if (capture.samples.exception_types.count)
        share_exception_types(job, &capture);
    return result;
}

void stacks_submit(struct capturer *capturer, const char *process_id, struct capture_order order, capture_done *done,
                   void *context)
{
    struct capture_job job = {
        .run = run, .order = &order, .order_size = sizeof order, .kind = stack_kind_names[order.kind], .kept_count = 1
    };
    capturer_submit(capturer, process_id, job, done, context);
}
