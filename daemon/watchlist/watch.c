#include "watchlist/watch.h"

#include "capture/heap/headroom.h"
#include "capture/heap/heap_limit.h"
#include "capture/rundown_cost.h"
#include "common/clock.h"
#include "common/log.h"
#include "common/text.h"
#include "common/thread.h"
#include "eventpipe/closer_link.h"
#include "proc/proc.h"

#include <poll.h>
#include <sys/syscall.h>

#define MAX_OPENING 4
#define FIRST_RETRY SECOND
#define MAX_DOUBLINGS 8        /* to about four minutes */
#define LASTING_SESSION MINUTE /* whose end starts a new row of failures */

const char *const watch_state_names[WATCH_STATE_COUNT] = { "starting", "running", "failed", "stopping", "stopped" };

struct watch *watch_new(struct watch_context *context, uint32_t host_pid, uint64_t start_ticks, enum wish wish)
{
    struct proc_stat stat;
    int pidfd = (int)syscall(SYS_pidfd_open, host_pid, 0);
    if (pidfd < 0 || !proc_read_stat(host_pid, &stat) || stat.is_zombie ||
        (start_ticks && start_ticks != stat.of[STAT_START])) {
        close_at(&pidfd);
        return NULL;
    }
    struct watch *watch = must_zalloc(sizeof *watch);
    *watch = (struct watch){ .order = { .host_pid = host_pid, .start_ticks = stat.of[STAT_START] },
                             .wish = wish,
                             .pidfd = pidfd,
                             .context = context };
    return watch;
}

void watch_free(struct watch *watch)
{
    if (watch->is_opening)
        pthread_join(watch->opener, NULL);
    attachment_free(watch->attachment);
    close(watch->pidfd);
    free(watch);
}

bool watch_has_exited(const struct watch *watch)
{
    return poll(&(struct pollfd){ .fd = watch->pidfd, .events = POLLIN }, 1, 0) > 0;
}

static bool is_wanted(const struct watch *watch)
{
    return watch->wish == WISH_ASKED || watch->wish == WISH_MATCHED;
}

enum watch_state watch_state(const struct watch *watch)
{
    if (!is_wanted(watch))
        return watch->attachment ? WATCH_STOPPING : WATCH_STOPPED;
    if (watch->running_ns)
        return WATCH_RUNNING;
    return *watch->problem.text ? WATCH_FAILED : WATCH_STARTING;
}

static bool can_bear_full_rundown(const struct attachment *attachment)
{
    CLEANUP(mappings_clear) struct mappings mappings = mappings_read(attachment->order.host_pid);
    return rundown_is_brief(&mappings, (unsigned)strtoul(attachment->runtime.version, NULL, 10),
                            headroom_of(attachment->order.host_pid).bytes);
}

static bool has_room_on_heap(struct attachment *attachment)
{
    if (attachment->order.is_requested)
        return heap_has_room_for_session(attachment->order.host_pid, &attachment->problem);
    double share;
    return !heap_is_too_full_for_session(attachment->order.host_pid, 0, &share) ||
           fail(&attachment->problem, "its managed heap is nearly full, and the start of a session could make it run "
                                      "out of memory. `clrwatch watch` tries until the heap is exhausted");
}

static void *run_opener(void *argument)
{
    struct watch *watch = argument;
    struct attachment *attachment = watch->attachment;
    if (has_room_on_heap(attachment))
        attachment_open(attachment);
    if (attachment->session.is_open && !attachment->order.is_supplement)
        attachment_list_modules(attachment, !attachment->session.is_as_requested && !watch->sessions &&
                                                can_bear_full_rundown(attachment));
    watch->has_opener_ended = true;
    ev_async_send(watch->context->loop, &watch->context->has_opened);
    return NULL;
}

static void begin_opening(struct watch *watch)
{
    watch->attachment = must_zalloc(sizeof *watch->attachment);
    watch->attachment->order = watch->order;
    watch->order.is_requested = false;
    watch->is_opening = true;
    watch->has_opener_ended = false;
    watch->context->opening_count++;
    watch->opener = thread_start("attach", run_opener, watch);
}

static void note_failure(struct watch *watch, const struct error *problem, uint64_t now_ns)
{
    bool has_lasted = watch->running_ns && now_ns - watch->running_ns >= LASTING_SESSION;
    watch->failures = has_lasted ? 1 : watch->failures + 1;
    watch->retry_ns = now_ns + (FIRST_RETRY << MIN(watch->failures - 1, MAX_DOUBLINGS));
    watch->is_problem_logged &= text_equal(watch->problem.text, problem->text);
    watch->problem = *problem;
}

static void take_back(struct watch *watch, uint64_t now_ns)
{
    if (*watch->attachment->problem.text)
        note_failure(watch, &watch->attachment->problem, now_ns);
    attachment_free(watch->attachment);
    watch->attachment = NULL;
    watch->running_ns = 0;
}

static void finish_opening(struct watch *watch, uint64_t now_ns)
{
    pthread_join(watch->opener, NULL);
    watch->is_opening = false;
    watch->context->opening_count--;
    struct attachment *attachment = watch->attachment;
    if (!attachment->session.is_open) {
        take_back(watch, now_ns);
        return;
    }
    FORMAT(watch->service, "%s", local_process_service(&attachment->process));
    log_info("watching pid %u (%s) through EventPipe%s", watch->order.host_pid, watch->service,
             attachment->order.is_supplement ? ", for what LTTng cannot give" : "");
    watch->sessions++;
    watch->running_ns = now_ns;
    watch->closer = attachment->session.closer;
    *watch->problem.text = '\0';
    watch_source_add(watch->context->source, attachment);
}

/* A session also ends when its process does, a moment before the kernel says so. By the retry it is clear which. */
static void try_to_open(struct watch *watch)
{
    if (*watch->problem.text && !watch->is_problem_logged)
        log_warning("pid %u is not being watched: %s; trying again", watch->order.host_pid, watch->problem.text);
    watch->is_problem_logged = true;
    begin_opening(watch);
}

static bool is_outdated(const struct watch *watch)
{
    const struct watch_needs *has = &watch->attachment->order.needs, *needs = &watch->order.needs;
    return has->kinds != needs->kinds || has->level != needs->level || !closer_is_alive(watch->closer);
}

void watch_advance(struct watch *watch, uint64_t now_ns)
{
    if (watch->is_opening && watch->has_opener_ended)
        finish_opening(watch, now_ns);
    if (watch->running_ns && watch->attachment->has_ended)
        take_back(watch, now_ns);

    if (watch->running_ns && (!is_wanted(watch) || is_outdated(watch)))
        watch->attachment->is_unwanted = true;
    if (!watch->attachment && is_wanted(watch) && now_ns >= MAX(watch->retry_ns, watch->awaits_lttng_until_ns) &&
        watch->context->opening_count < MAX_OPENING && !watch_has_exited(watch))
        try_to_open(watch);
}
