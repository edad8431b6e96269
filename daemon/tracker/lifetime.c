#include "tracker/tracker.h"

#include <sys/epoll.h>

#define KEEP_SILENT (24 * HOUR) /* for a process whose exit we could not see */
#define DETAIL_PER_PROCESS MIB

static void stop_watching(struct tracker *tracker, struct process *process)
{
    if (process->pidfd < 0)
        return;
    /* By hand: a child between fork and exec shares the descriptor, and would keep it in the set. */
    epoll_ctl(tracker->exits_fd, EPOLL_CTL_DEL, process->pidfd, NULL);
    close(process->pidfd);
    process->pidfd = -1;
}

void tracker_set_exited(struct tracker *tracker, struct process *process, bool has_exited)
{
    size_t change = (size_t)has_exited - process->has_exited; /* wraps for one less */
    process->has_exited = has_exited;
    tracker->exited_count += change;
    atomic_fetch_add_explicit(&tracker->rules->exited_count, change, memory_order_relaxed);
}

void tracker_drop(struct tracker *tracker, struct process *process)
{
    if (process->is_current)
        HASH_DEL(tracker->current, process);
    /* NOLINTNEXTLINE(clang-analyzer-*): it does not know that a process is always in that table */
    HASH_DELETE(by_id, tracker->all, process);
    tracker_unlist(process);
    stop_watching(tracker, process);
    tracker->last_process = NULL;
    tracker->process_count--;
    atomic_fetch_sub_explicit(&tracker->rules->process_count, 1, memory_order_relaxed);
    tracker_set_exited(tracker, process, false);
    process_free(process);
}

void tracker_retire(struct tracker *tracker, struct process *process)
{
    if (!process->is_current)
        stop_watching(tracker, process);
    if (process->has_exited)
        return;
    process_end(process, process->exit_ns);
    tracker_unlist(process);
    process->trace = NULL;
    tracker_set_exited(tracker, process, true);
    DL_APPEND(process->host->exited, process);
    process_touch(process);
}

static size_t count_of_all(const atomic_size_t *count)
{
    return atomic_load_explicit(count, memory_order_relaxed);
}

/* Drops this worker's exited processes while all workers together have more processes than that. */
static void evict_down_to(struct tracker *tracker, size_t limit)
{
    for (struct host *host = tracker->hosts; host; host = host->hh.next)
        while (host->exited && count_of_all(&tracker->rules->process_count) > limit) {
            tracker_drop(tracker, host->exited);
            tracker->counters.processes_evicted++;
        }
}

void tracker_make_room_for_others(struct tracker *tracker)
{
    size_t requests = atomic_load_explicit(&tracker->rules->room_requests, memory_order_acquire);
    if (requests != tracker->room_requests_seen)
        evict_down_to(tracker, tracker->rules->max_processes);
    tracker->room_requests_seen = requests;
}

/* Only the living can fill the table. If the exited process that must go is another worker's, that worker drops it
 * at its next watermark. */
bool tracker_make_room(struct tracker *tracker)
{
    struct tracker_limits *rules = tracker->rules;
    if (minus_or_zero(count_of_all(&rules->process_count), count_of_all(&rules->exited_count)) >= rules->max_processes)
        return false;
    evict_down_to(tracker, rules->max_processes - 1);
    tracker->process_count++;
    size_t count = 1 + atomic_fetch_add_explicit(&rules->process_count, 1, memory_order_relaxed);
    if (count > rules->max_processes) /* pairs with the acquire in tracker_make_room_for_others() */
        atomic_fetch_add_explicit(&rules->room_requests, 1, memory_order_release);
    size_t share = count * DETAIL_PER_PROCESS;
    atomic_store_explicit(&rules->detail_budget.limit,
                          MIN(MAX(share, rules->least_detail_bytes), rules->detail_budget.ceiling),
                          memory_order_relaxed);
    return true;
}

/* We know only that it is dead by now. Its last events may still be on their way, so it exits when the watermark
 * has come this far. */
static void note_gone(struct process *process)
{
    process->gone_ns = monotonic_ns();
    process->exit_ns = process->exit_ns ?: process->gone_ns;
    process_touch(process);
}

void tracker_collect_exits(struct tracker *tracker)
{
    struct epoll_event exits[64];
    for (int count; (count = epoll_wait(tracker->exits_fd, exits, COUNT_OF(exits), 0)) > 0;)
        for (int i = 0; i < count; i++) {
            stop_watching(tracker, exits[i].data.ptr);
            note_gone(exits[i].data.ptr);
        }
}

static void look_for(struct tracker *tracker, struct process *process)
{
    process->presence = procfs_find(&process->identity, &process->coverage, &process->pidfd);
    struct epoll_event watch = { .events = EPOLLIN, .data.ptr = process };
    if (process->presence == PRESENCE_FOUND &&
        epoll_ctl(tracker->exits_fd, EPOLL_CTL_ADD, process->pidfd, &watch) < 0) {
        stop_watching(tracker, process);
        process->presence = PRESENCE_HIDDEN;
    }
    if (process->presence == PRESENCE_ABSENT)
        note_gone(process);
    process_touch(process);
}

void tracker_age(struct tracker *tracker, struct process **list, uint64_t before_ns, uint64_t now_ns)
{
    struct process *process, *next;
    DL_FOREACH_SAFE(*list, process, next) {
        bool is_live = process->host->is_live;
        if (process->presence == PRESENCE_UNCHECKED)
            look_for(tracker, process);
        if (is_live && before_ns / MINUTE != now_ns / MINUTE && history_trim(&process->tally.history, now_ns))
            process_touch(process);
        process_advance(process, MIN(now_ns, process->exit_ns ?: now_ns));

        if (process->exit_ns && process->exit_ns <= now_ns) {
            tracker_retire(tracker, process);
        } else if (is_live && process->presence == PRESENCE_HIDDEN &&
                   minus_or_zero(now_ns, process->identity.last_seen_ns) > KEEP_SILENT) {
            process_end(process, now_ns);
            tracker_drop(tracker, process);
        }
    }
}

static uint64_t longest_exited_ns(const struct host *host)
{
    return host->is_live && host->exited ? 1 + minus_or_zero(host->now_ns, host->exited->exit_ns) : 0;
}

void tracker_expire(struct tracker *tracker, struct host *host)
{
    while (longest_exited_ns(host) > tracker->rules->keep_exited_ns)
        tracker_drop(tracker, host->exited);
    while (host->is_live && tracker->exited_count > tracker->rules->max_exited_per_worker &&
           count_of_all(&tracker->rules->exited_count) > tracker->rules->max_exited) {
        struct host *oldest = host;
        for (struct host *other = tracker->hosts; other; other = other->hh.next)
            oldest = longest_exited_ns(other) > longest_exited_ns(oldest) ? other : oldest;
        tracker_drop(tracker, oldest->exited);
        tracker->counters.processes_evicted++;
    }
}
