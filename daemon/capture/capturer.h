/* Runs captures of any sort one at a time, each on a thread of its own, and keeps their latest results. The capturer
 * owns the waiting jobs. Only the main thread calls it, and is called back. */
#pragma once

#include "capture/kept_results.h"
#include "tracker/workers.h"

#include <ev.h>

struct capturer;

/* What a job is given, on its thread. All is borrowed. */
struct job_context {
    const struct process_view *process; /* as the job began; it was running on this host then */
    struct stats *stats;
    const struct settings *settings; /* as they were when it was submitted */
    int cancel_fd;                   /* readable once clrwatch is stopping */
    bool has_cost_process;           /* the job sets it, so that min_interval applies even if it then fails */
};

struct capture_job {
    json_t *(*run)(struct job_context *context, const void *order, struct error *error); /* NULL if it fails */
    const void *order;                                                                   /* which is copied */
    size_t order_size;
    const char *kind;       /* a constant, under which its result is kept */
    unsigned kept_count;    /* how many results of that kind are kept for each process */
    bool finds_own_process; /* which need not be traced; its context then has none */
};

/* The callee owns the result. It is NULL if there is a problem. */
typedef void capture_done(void *context, json_t *result, const char *problem);

/* All is borrowed. The settings may change between captures. */
struct capturer *capturer_new(struct ev_loop *loop, struct stats *stats, const struct settings *settings,
                              struct kept_results *kept);

/* Cuts the running capture short, and answers every one that is waiting. */
void capturer_free(struct capturer *capturer);

/* Whether a person may have a capture of that process now. */
bool capturer_is_free_for(const struct capturer *capturer, const char *process_id, struct error *error);

/* `done` is called later, or at once if too many are waiting. */
void capturer_submit(struct capturer *capturer, const char *process_id, struct capture_job work, capture_done *done,
                     void *context);
