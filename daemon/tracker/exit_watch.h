/* Learns from the kernel when local processes end, since one that is killed sends no last event. Each worker owns one
 * set of watches, and only its thread calls it. Other files read a watch, and only exit_watch.c writes it. */
#pragma once

#include "stats/process.h"
#include "tracker/procfs.h"

struct exit_watch {
    struct process *process; /* borrowed; it is told of its exit */
    enum presence presence;
    int pidfd;        /* owned; -1 unless it is being watched */
    uint64_t gone_ns; /* when /proc showed that it had ended; 0 until then */
};

struct exit_watches;

struct exit_watches *exit_watches_new(void);
void exit_watches_free(struct exit_watches *watches);

/* Tells each watched process that has ended. It does not wait. */
void exit_watches_collect(struct exit_watches *watches);

struct exit_watch exit_watch_for(struct process *process, bool may_be_in_proc);

/* Looks for the process in /proc, the first time only. The watch must then stay where it is until it is stopped. */
void exit_watch_start(struct exit_watches *watches, struct exit_watch *watch);
void exit_watch_stop(struct exit_watches *watches, struct exit_watch *watch);

/* We took it for dead only because we could not find it, so its exit is taken back. */
void exit_watch_retract(struct exit_watch *watch);
