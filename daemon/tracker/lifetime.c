#include "tracker/tracker.h"

#include <sys/epoll.h>

#define KEEP_SILENT (24 * HOUR) /* for a process whose exit we could not see */
#define DETAIL_PER_PROCESS MIB

static void stop_watching(struct census *census, struct process *process)
{
    if (process->pidfd < 0)
        return;
    /* By hand: a child between fork and exec shares the descriptor, and would keep it in the set. */
    epoll_ctl(census->exits_fd, EPOLL_CTL_DEL, process->pidfd, NULL);
    close(process->pidfd);
    process->pidfd = -1;
}

void census_set_exited(struct census *census, struct process *process, bool has_exited)
{
    size_t change = (size_t)has_exited - process->has_exited; /* wraps for one less */
    process->has_exited = has_exited;
    census->exited_count += change;
    atomic_fetch_add_explicit(&census->rules->exited_count, change, memory_order_relaxed);
}

void census_drop(struct census *census, struct process *process)
{
    if (process->is_current)
        HASH_DEL(census->current, process);
    /* NOLINTNEXTLINE(clang-analyzer-*): it does not know that a process is always in that table */
    HASH_DELETE(by_id, census->all, process);
    census_unlist(process);
    stop_watching(census, process);
    census->last_process = NULL;
    census->process_count--;
    atomic_fetch_sub_explicit(&census->rules->process_count, 1, memory_order_relaxed);
    census_set_exited(census, process, false);
    process_free(process);
}

void census_retire(struct census *census, struct process *process)
{
    if (!process->is_current)
        stop_watching(census, process);
    if (process->has_exited)
        return;
    process_end(process, process->exit_ns);
    census_unlist(process);
    process->trace = NULL;
    census_set_exited(census, process, true);
    DL_APPEND(process->host->exited, process);
    process_touch(process);
}

static size_t count_of_all(const atomic_size_t *count)
{
    return atomic_load_explicit(count, memory_order_relaxed);
}

/* Drops this worker's exited processes while all workers together have more processes than that. */
static void evict_down_to(struct census *census, size_t limit)
{
    for (struct host *host = census->hosts; host; host = host->hh.next)
        while (host->exited && count_of_all(&census->rules->process_count) > limit) {
            census_drop(census, host->exited);
            census->counters.processes_evicted++;
        }
}

void census_make_room_for_others(struct census *census)
{
    size_t requests = atomic_load_explicit(&census->rules->room_requests, memory_order_acquire);
    if (requests != census->room_requests_seen)
        evict_down_to(census, census->rules->max_processes);
    census->room_requests_seen = requests;
}

/* Only the living can fill the table. If the exited process that must go is another worker's, that worker drops it
 * at its next watermark. */
bool census_make_room(struct census *census)
{
    struct census_rules *rules = census->rules;
    if (minus_or_zero(count_of_all(&rules->process_count), count_of_all(&rules->exited_count)) >= rules->max_processes)
        return false;
    evict_down_to(census, rules->max_processes - 1);
    census->process_count++;
    size_t count = 1 + atomic_fetch_add_explicit(&rules->process_count, 1, memory_order_relaxed);
    if (count > rules->max_processes) /* pairs with the acquire in census_make_room_for_others() */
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

void census_collect_exits(struct census *census)
{
    struct epoll_event exits[64];
    for (int count; (count = epoll_wait(census->exits_fd, exits, COUNT_OF(exits), 0)) > 0;)
        for (int i = 0; i < count; i++) {
            stop_watching(census, exits[i].data.ptr);
            note_gone(exits[i].data.ptr);
        }
}

static void look_for(struct census *census, struct process *process)
{
    process->presence = procfs_find(&process->identity, &process->coverage, &process->pidfd);
    struct epoll_event watch = { .events = EPOLLIN, .data.ptr = process };
    if (process->presence == PRESENCE_FOUND && epoll_ctl(census->exits_fd, EPOLL_CTL_ADD, process->pidfd, &watch) < 0) {
        stop_watching(census, process);
        process->presence = PRESENCE_HIDDEN;
    }
    if (process->presence == PRESENCE_ABSENT)
        note_gone(process);
    process_touch(process);
}

void census_age(struct census *census, struct process **list, uint64_t before_ns, uint64_t now_ns)
{
    struct process *process, *next;
    DL_FOREACH_SAFE(*list, process, next) {
        bool is_live = process->host->is_live;
        if (process->presence == PRESENCE_UNCHECKED)
            look_for(census, process);
        if (is_live && before_ns / MINUTE != now_ns / MINUTE && history_trim(&process->tally.history, now_ns))
            process_touch(process);
        process_advance(process, MIN(now_ns, process->exit_ns ?: now_ns));

        if (process->exit_ns && process->exit_ns <= now_ns) {
            census_retire(census, process);
        } else if (is_live && process->presence == PRESENCE_HIDDEN &&
                   minus_or_zero(now_ns, process->identity.last_seen_ns) > KEEP_SILENT) {
            process_end(process, now_ns);
            census_drop(census, process);
        }
    }
}

static uint64_t longest_exited_ns(const struct host *host)
{
    return host->is_live && host->exited ? 1 + minus_or_zero(host->now_ns, host->exited->exit_ns) : 0;
}

void census_expire(struct census *census, struct host *host)
{
    while (longest_exited_ns(host) > census->rules->keep_exited_ns)
        census_drop(census, host->exited);
    while (host->is_live && census->exited_count > census->rules->max_exited_per_worker &&
           count_of_all(&census->rules->exited_count) > census->rules->max_exited) {
        struct host *oldest = host;
        for (struct host *other = census->hosts; other; other = other->hh.next)
            oldest = longest_exited_ns(other) > longest_exited_ns(oldest) ? other : oldest;
        census_drop(census, oldest->exited);
        census->counters.processes_evicted++;
    }
}
