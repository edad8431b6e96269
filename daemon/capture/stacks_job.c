#include "capture/stacks_job.h"

#include "analysis/code_map.h"
#include "capture/heap/heap_limit.h"
#include "capture/process_stacks.h"
#include "common/log.h"
#include "common/shared.h"

#include <poll.h>

#define CATCH_UP_SLACK (2 * SECOND)
#define CATCH_UP_STEP_MS 50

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

static bool lacks_code(const struct detail *detail)
{
    return !detail_knows_all_code(detail) || journals_lost_lasting_code(&detail->journals);
}

/* The kinds that weigh by time mostly end in the framework's precompiled code, which no code map has. */
static bool would_gain_by_rundown(const struct job_context *job, enum stack_kind kind)
{
    if (kind == STACKS_CPU || kind == STACKS_WALL || kind == STACKS_CONTENTION)
        return true;
    AUTO_UNREF const struct detail *detail = detail_as_of(job, 0, NULL);
    return detail && lacks_code(detail);
}

static bool has_room_on_heap(const struct summary *summary, struct error *error)
{
    uint64_t limit = figure_amount(&summary->history.totals, FIGURE_HEAP_LIMIT);
    double share;
    return !heap_is_too_full_for_session(summary->identity.host_pid, limit, &share) ||
           fail(error,
                "it was not started, since the managed heap is at %.0f %% of its limit, and a capture could make the "
                "process run out of memory. `clrwatch stacks` goes on until the heap is full",
                100 * share);
}

static json_t *run(struct job_context *job, const void *given_order, struct error *error)
{
    const struct identity *identity = &job->process->summary->identity;
    struct capture_order order = *(const struct capture_order *)given_order;
    if (order.is_unrequested && !has_room_on_heap(job->process->summary, error))
        return NULL;
    order.duration_ns = order.duration_ns ?: job->settings->capture_ns;
    order.max_bytes = job->settings->capture_bytes;
    if (order.rundown == RUNDOWN_IF_BRIEF && !would_gain_by_rundown(job, order.kind))
        order.rundown = RUNDOWN_NEVER;
    log_info("capturing %s stacks of process %s for %s%s", stack_kind_names[order.kind], identity->id,
             duration_format(order.duration_ns).text, order.rundown == RUNDOWN_ALWAYS ? ", with a rundown" : "");

    CLEANUP(process_stacks_clear) struct process_stacks stacks = { 0 };
    const struct capture *capture = &stacks.capture;
    bool is_good = process_stacks_capture(&stacks, identity, order, job->cancel_fd, error);
    job->has_cost_process = capture->started_ns;
    if (!is_good)
        return NULL;
    AUTO_UNREF const struct detail *detail = detail_as_of(job, capture->ended_ns, NULL);
    if (!detail) {
        fail(error, "the process has exited");
        return NULL;
    }
    json_t *result = process_stacks_json(&stacks, identity, detail, job->settings->framework_modules, job->cancel_fd);
    if (capture->samples.rundown_count && lacks_code(detail))
        share_rundown(job, detail, &capture->samples);
    if (capture->samples.exception_types.count)
        share_exception_types(job, capture);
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
