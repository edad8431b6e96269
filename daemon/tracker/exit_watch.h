/* Learns from the kernel when and how local processes end, since one that is killed sends no last event. Each worker
 * owns one set of watches, and only its thread calls it. Other files read a watch, and only exit_watch.c writes it. */
#pragma once

#include "stats/process.h"
#include "tracker/procfs.h"

struct exit_watch {
    struct process *process; /* borrowed; it is told of its exit */
    enum presence presence;
    bool is_inspected;
    int pidfd;               /* owned; -1 unless it is being watched, or its status is awaited */
    uint64_t gone_ns;        /* when /proc showed that it had ended; 0 until then */
    uint64_t alive_ns;       /* once it is gone: when /proc last showed it running, or 0 if it never did */
    char *oom_file;          /* owned; of its cgroup, or NULL */
    uint64_t oom_kills_seen; /* in that file, while it ran */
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

/* Reads from /proc what the events so far have not said, the first time only. */
void exit_watch_inspect(struct exit_watch *watch);

/* Asks again how a process that is gone has ended. The watch stops once it knows, or has asked for long enough. */
void exit_watch_ask_status(struct exit_watches *watches, struct exit_watch *watch);

/* We took it for dead only because we could not find it, so its exit is taken back. */
void exit_watch_retract(struct exit_watch *watch);
