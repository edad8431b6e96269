#include "tracker/exit_watch.h"

#include "common/clock.h"

#include <sys/epoll.h>

struct exit_watches {
    int epoll_fd;
};

struct exit_watches *exit_watches_new(void)
{
    struct exit_watches *watches = must_zalloc(sizeof *watches);
    watches->epoll_fd = epoll_create1(EPOLL_CLOEXEC);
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

void exit_watches_collect(struct exit_watches *watches)
{
    struct epoll_event exits[64];
    for (;;) {
        int count = epoll_wait(watches->epoll_fd, exits, COUNT_OF(exits), 0);
        if (count <= 0)
            return;
        for (int i = 0; i < count; i++) {
            exit_watch_stop(watches, exits[i].data.ptr);
            note_gone(exits[i].data.ptr);
        }
    }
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
    watch->presence = procfs_find(&process->identity, &process->coverage, &watch->pidfd);
    struct epoll_event wanted = { .events = EPOLLIN, .data.ptr = watch };
    if (watch->presence == PRESENCE_FOUND && epoll_ctl(watches->epoll_fd, EPOLL_CTL_ADD, watch->pidfd, &wanted) < 0) {
        exit_watch_stop(watches, watch);
        watch->presence = PRESENCE_HIDDEN;
    }
    if (watch->presence == PRESENCE_ABSENT)
        note_gone(watch);
    process_touch(process);
}

void exit_watch_stop(struct exit_watches *watches, struct exit_watch *watch)
{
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
    process_set_exit(watch->process, 0);
}
