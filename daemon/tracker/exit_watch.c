#include "tracker/exit_watch.h"

#include "common/clock.h"
#include "proc/proc.h"
#include "proc/proc_exit.h"

#include <signal.h>
#include <sys/epoll.h>

#define LONGEST_UNCOLLECTED (5 * SECOND) /* for how long we wait for a parent to collect its child */
#define LONGEST_DYING (10 * SECOND)      /* the kernel counts a kill at once, but a large process takes time to go */

struct exit_watches {
    int epoll_fd;
    uint64_t collected_ns;
    uint64_t oom_kills, oom_read_ns; /* on the whole host */
    uint64_t last_oom_ns;            /* when that count was last seen to have risen; 0 if never */
};

struct exit_watches *exit_watches_new(void)
{
    struct exit_watches *watches = must_zalloc(sizeof *watches);
    watches->epoll_fd = epoll_create1(EPOLL_CLOEXEC);
    proc_oom_kills(HOST_OOM_FILE, &watches->oom_kills);
    return watches;
}

void exit_watches_free(struct exit_watches *watches)
{
    close_at(&watches->epoll_fd);
    free(watches);
}

/* We know only that it is dead by now. Its last events may still be on their way, so it exits when the watermark
 * has come this far. */
static void note_gone(struct exit_watch *watch)
{
    watch->gone_ns = monotonic_ns();
    process_set_exit(watch->process, watch->process->exit_ns ?: watch->gone_ns);
}

static void read_host_oom_kills(struct exit_watches *watches)
{
    uint64_t before = watches->oom_kills, now_ns = monotonic_ns();
    if (proc_oom_kills(HOST_OOM_FILE, &watches->oom_kills) && watches->oom_kills > before)
        watches->last_oom_ns = now_ns;
    watches->oom_read_ns = now_ns;
}

/* The kernel does not say whom it has killed. The host's count says when, and the cgroup's says where, unless the
 * cgroup has gone with the process. */
static bool was_killed_for_memory(struct exit_watches *watches, const struct exit_watch *watch)
{
    const struct exit *exit = &watch->process->identity.exit;
    if (exit->signal != SIGKILL && (exit_has_status(exit) || exit->has_shut_down))
        return false;
    read_host_oom_kills(watches);
    if (!watches->last_oom_ns || watches->last_oom_ns + LONGEST_DYING < watch->gone_ns)
        return false;
    uint64_t kills;
    if (watch->oom_file && proc_oom_kills(watch->oom_file, &kills))
        return kills > watch->oom_kills_seen;
    return exit->signal == SIGKILL;
}

void exit_watch_ask_status(struct exit_watches *watches, struct exit_watch *watch)
{
    if (watch->pidfd < 0 || !watch->gone_ns)
        return;
    struct identity *identity = &watch->process->identity;
    int status;
    bool has_status = proc_exit_status(watch->pidfd, identity->host_pid, identity->start_ticks, &status);
    if (has_status)
        exit_set_status(&identity->exit, status);
    identity->exit.is_out_of_memory = was_killed_for_memory(watches, watch);
    process_touch(watch->process);
    if (has_status || identity->exit.is_out_of_memory || monotonic_ns() - watch->gone_ns > LONGEST_UNCOLLECTED)
        exit_watch_stop(watches, watch);
}

void exit_watches_collect(struct exit_watches *watches)
{
    struct epoll_event exits[64];
    uint64_t now_ns = monotonic_ns();
    for (int count; (count = epoll_wait(watches->epoll_fd, exits, COUNT_OF(exits), 0)) > 0;)
        for (int i = 0; i < count; i++) {
            struct exit_watch *watch = exits[i].data.ptr;
            watch->alive_ns = watch->is_inspected ? watches->collected_ns : 0;
            note_gone(watch);
            exit_watch_ask_status(watches, watch);
        }
    watches->collected_ns = now_ns;
    if (now_ns - watches->oom_read_ns > LONGEST_DYING / 2)
        read_host_oom_kills(watches);
}

struct exit_watch exit_watch_for(struct process *process, bool may_be_in_proc)
{
    enum presence presence = may_be_in_proc ? PRESENCE_UNCHECKED : PRESENCE_HIDDEN;
    return (struct exit_watch){ .process = process, .presence = presence, .pidfd = -1 };
}

void exit_watch_start(struct exit_watches *watches, struct exit_watch *watch)
{
    if (watch->presence != PRESENCE_UNCHECKED)
        return;
    struct process *process = watch->process;
    watch->presence = procfs_find(&process->identity, &watch->pidfd);
    struct epoll_event wanted = { .events = EPOLLIN | EPOLLONESHOT, .data.ptr = watch };
    if (watch->presence == PRESENCE_FOUND && epoll_ctl(watches->epoll_fd, EPOLL_CTL_ADD, watch->pidfd, &wanted) < 0) {
        exit_watch_stop(watches, watch);
        watch->presence = PRESENCE_HIDDEN;
    }
    if (watch->presence == PRESENCE_ABSENT)
        note_gone(watch);
    process_touch(process);
}

void exit_watch_inspect(struct exit_watch *watch)
{
    if (watch->is_inspected || watch->presence != PRESENCE_FOUND || watch->gone_ns)
        return;
    watch->is_inspected = true;
    struct process *process = watch->process;
    char cgroups[8 * KIB];
    proc_read(process->identity.host_pid, "cgroup", cgroups, sizeof cgroups);
    watch->oom_file = proc_oom_file(cgroups);
    if (watch->oom_file)
        proc_oom_kills(watch->oom_file, &watch->oom_kills_seen);
    procfs_inspect(&process->identity, &process->coverage, cgroups);
    process_touch(process);
}

void exit_watch_stop(struct exit_watches *watches, struct exit_watch *watch)
{
    free(watch->oom_file);
    watch->oom_file = NULL;
    if (watch->pidfd < 0)
        return;
    /* By hand: a child between fork and exec shares the descriptor, and would keep it in the set. */
    epoll_ctl(watches->epoll_fd, EPOLL_CTL_DEL, watch->pidfd, NULL);
    close(watch->pidfd);
    watch->pidfd = -1;
}

void exit_watch_retract(struct exit_watch *watch)
{
    watch->presence = PRESENCE_HIDDEN;
    watch->gone_ns = 0;
    watch->process->identity.exit = (struct exit){ 0 };
    process_set_exit(watch->process, 0);
}
