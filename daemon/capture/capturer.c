#include "capture/capturer.h"

#include "analysis/code_map.h"
#include "capture/callers.h"
#include "capture/stacks_json.h"
#include "common/log.h"
#include "common/shared.h"
#include "common/thread.h"
#include "proc/proc_usage.h"

#include <poll.h>
#include <sys/eventfd.h>

#define MAX_JOBS 16
#define REMEMBERED 64
#define CATCH_UP_SLACK (2 * SECOND)
#define CATCH_UP_STEP_MS 50
#define FIRST_WITH_CHEAP_IL_MAPS 10 /* on .NET 9 they make a rundown's stall nine times as long */

struct job {
    struct capturer *capturer;
    char process_id[sizeof((struct identity){ 0 }.id)];
    struct capture_order order;
    char framework_modules[sizeof((struct settings){ 0 }.framework_modules)];
    uint64_t catch_up_ns;
    capture_done *done;
    void *context;

    bool has_run; /* the process has borne the cost, whatever came of it */
    json_t *result;
    struct error problem;
    struct job *next;
};

struct capturer {
    struct ev_loop *loop;
    struct stats *stats;
    const struct settings *settings;
    struct job *jobs; /* the first is running */
    pthread_t thread;
    int cancel_fd;
    ev_async has_finished;

    struct {
        char process_id[sizeof((struct identity){ 0 }.id)];
        uint64_t ended_ns;
    } recent[REMEMBERED];
    size_t finished_count;
};

/* The methods that were compiled during the capture reach the code map only with LTTng's next delivery. */
static const struct detail *detail_as_of(const struct job *job, uint64_t time_ns, const struct rundown *rundown)
{
    struct stats *stats = job->capturer->stats;
    for (uint64_t deadline_ns = monotonic_ns() + job->catch_up_ns;;) {
        CLEANUP(roster_clear) struct roster roster = stats_roster(stats);
        const struct process_view *view = roster_find(&roster, job->process_id);
        if (!view || view->now_ns >= time_ns || monotonic_ns() > deadline_ns ||
            poll(&(struct pollfd){ job->capturer->cancel_fd, POLLIN, 0 }, 1, CATCH_UP_STEP_MS))
            return view ? stats_ask_and_wait(stats, view, rundown) : NULL;
    }
}

/* Hands the process's worker what its events have not told. */
static void share_rundown(const struct job *job, const struct detail *detail, const struct samples *samples)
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

static void share_exception_types(const struct job *job, const struct capture *capture)
{
    struct rundown news = { .exception_types = &capture->samples.exception_types, .since_ns = capture->started_ns };
    shared_unref(detail_as_of(job, 0, &news));
}

/* Returns its pid on this host, or 0 if it cannot be captured. */
static uint32_t find_process(struct job *job, unsigned *ret_runtime_major)
{
    CLEANUP(roster_clear) struct roster roster = stats_roster(job->capturer->stats);
    const struct process_view *view = roster_find(&roster, job->process_id);
    if (view && view->state != STATE_EXITED &&
        proc_usage_read(view->summary->identity.host_pid, view->summary->identity.first_seen_ns,
                        &(struct proc_usage){ 0 })) {
        *ret_runtime_major = identity_runtime_major(&view->summary->identity);
        return view->summary->identity.host_pid;
    }
    return fail(&job->problem, "%s",
                view && view->state != STATE_EXITED && !view->summary->identity.host_pid
                    ? "the process runs on another host, or in a container that clrwatch has no privilege to look into"
                    : "the process has exited");
}

static void do_job(struct job *job)
{
    unsigned runtime_major = 0;
    uint32_t pid = find_process(job, &runtime_major);
    job->order.wants_il_maps = runtime_major >= FIRST_WITH_CHEAP_IL_MAPS;
    CLEANUP(mappings_clear) struct mappings before = pid ? mappings_read(pid) : (struct mappings){ 0 };
    AUTO_UNREF const struct process_files *files = pid ? process_files_open(pid) : NULL;
    CLEANUP(capture_clear) struct capture capture = { 0 };
    bool is_good = pid && capture_run(&capture, pid, &job->order, job->capturer->cancel_fd, &job->problem);
    job->has_run = capture.started_ns;
    if (!is_good)
        return;
    CLEANUP(mappings_clear) struct mappings after = mappings_read(pid); /* none if it has exited */
    AUTO_UNREF const struct detail *detail = detail_as_of(job, capture.ended_ns, NULL);
    if (!detail) {
        fail(&job->problem, "the process has exited");
        return;
    }
    CLEANUP(symbols_free_at)
    struct symbols *symbols = symbols_new(detail, &capture, after.count ? &after : &before, job->framework_modules);
    json_t *callers = callers_json(&capture.samples, symbols, files, job->capturer->cancel_fd);
    job->result = stacks_json(&capture, symbols, callers, &detail->view.summary->identity, job->order.wants_rundown);
    if (capture.samples.rundown_count &&
        (!detail_knows_all_code(detail) || journals_lost_lasting_code(&detail->journals)))
        share_rundown(job, detail, &capture.samples);
    if (capture.samples.exception_types.count)
        share_exception_types(job, &capture);
}

static void *run_job(void *argument)
{
    struct job *job = argument;
    do_job(job);
    ev_async_send(job->capturer->loop, &job->capturer->has_finished);
    return NULL;
}

static void finish_first(struct capturer *capturer)
{
    struct job *job = capturer->jobs;
    capturer->jobs = job->next;
    __auto_type slot = &capturer->recent[capturer->finished_count++ % REMEMBERED];
    FORMAT(slot->process_id, "%s", job->process_id);
    slot->ended_ns = job->has_run ? monotonic_ns() : 0;
    job->done(job->context, job->result, job->result ? NULL : job->problem.text);
    free(job);
}

static void on_finished(struct ev_loop *loop, ev_async *watcher, int events)
{
    (void)loop, (void)events;
    struct capturer *capturer = watcher->data;
    pthread_join(capturer->thread, NULL);
    if (capturer->jobs->next)
        capturer->thread = thread_start("capture", run_job, capturer->jobs->next);
    finish_first(capturer);
}

void capturer_submit(struct capturer *capturer, const char *process_id, struct capture_order order, capture_done *done,
                     void *context)
{
    const struct settings *settings = capturer->settings;
    struct job *job;
    size_t count;
    LL_COUNT(capturer->jobs, job, count);
    if (count == MAX_JOBS) {
        done(context, NULL, "too many captures are waiting");
        return;
    }
    order.duration_ns = order.duration_ns ?: settings->capture_ns;
    order.max_bytes = settings->capture_bytes;
    job = must_zalloc(sizeof *job);
    *job = (struct job){ .capturer = capturer,
                         .order = order,
                         .catch_up_ns = 2 * settings->live_timer_ns + CATCH_UP_SLACK,
                         .done = done,
                         .context = context };
    FORMAT(job->process_id, "%s", process_id);
    FORMAT(job->framework_modules, "%s", settings->framework_modules);
    log_info("capturing %s stacks of process %s for %s%s", stack_kind_names[order.kind], process_id,
             duration_format(order.duration_ns).text, order.wants_rundown ? ", with a rundown" : "");
    LL_APPEND(capturer->jobs, job);
    if (!count)
        capturer->thread = thread_start("capture", run_job, job);
}

bool capturer_is_free_for(const struct capturer *capturer, const char *process_id, struct error *error)
{
    if (capturer->jobs)
        return fail(error, "another capture is running; try again when it has ended");
    for (size_t i = 0; i < REMEMBERED; i++) {
        uint64_t ended_ns = capturer->recent[i].ended_ns;
        uint64_t wait_ns = minus_or_zero(ended_ns + capturer->settings->capture_interval_ns, monotonic_ns());
        if (ended_ns && wait_ns && text_equal(capturer->recent[i].process_id, process_id))
            return fail(error, "this process was captured a moment ago; min_interval allows the next in %.0f s",
                        to_seconds(wait_ns + SECOND / 2));
    }
    return true;
}

struct capturer *capturer_new(struct ev_loop *loop, struct stats *stats, const struct settings *settings)
{
    struct capturer *capturer = must_zalloc(sizeof *capturer);
    *capturer =
        (struct capturer){ .loop = loop, .stats = stats, .settings = settings, .cancel_fd = eventfd(0, EFD_CLOEXEC) };
    ev_async_init(&capturer->has_finished, on_finished);
    capturer->has_finished.data = capturer;
    ev_async_start(loop, &capturer->has_finished);
    return capturer;
}

void capturer_free(struct capturer *capturer)
{
    eventfd_write(capturer->cancel_fd, 1);
    if (capturer->jobs) {
        pthread_join(capturer->thread, NULL);
        finish_first(capturer);
    }
    while (capturer->jobs) {
        fail(&capturer->jobs->problem, "clrwatch is stopping");
        finish_first(capturer);
    }
    ev_async_stop(capturer->loop, &capturer->has_finished);
    close(capturer->cancel_fd);
    free(capturer);
}
