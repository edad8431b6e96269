/* Keeps a standing session open on one process for as long as that is wanted: opens it on a short-lived thread, hands
 * it to the source, replaces it when another sort is needed, and tries again, ever more rarely, when it has failed. The
 * watchlist owns its watches, and only the main thread calls them. */
#pragma once

#include "common/hash.h"
#include "eventpipe/watch/source.h"
#include "watchlist/wishes.h"

#include <pthread.h>

enum watch_state { WATCH_STARTING, WATCH_RUNNING, WATCH_FAILED, WATCH_STOPPING, WATCH_STOPPED, WATCH_STATE_COUNT };
extern const char *const watch_state_names[WATCH_STATE_COUNT];

/* What all watches share. */
struct watch_context {
    struct watch_source *source;
    struct ev_loop *loop;
    ev_async has_opened; /* sent by each thread as it ends */
    unsigned opening_count;
};

struct watch {
    /* The watchlist keeps these up to date. */
    struct attachment_order order;
    enum wish wish;
    bool is_match;                  /* of a pattern */
    uint64_t awaits_lttng_until_ns; /* to learn which sort of session it needs; 0 once that is known */
    char service[128];
    char process_id[17]; /* empty while the statistics do not know the process */
    bool is_counted;     /* they take its events from a session of ours */
    UT_hash_handle hh;

    /* Others may read these. */
    int pidfd;
    uint64_t sessions;    /* that were opened */
    unsigned failures;    /* in a row */
    struct error problem; /* of the latest; empty while a session runs */
    uint64_t running_ns;  /* since when; 0 if none does */
    uint64_t retry_ns;

    struct watch_context *context;
    struct attachment *attachment; /* owned; NULL between sessions */
    pid_t closer;                  /* of its session */
    bool is_problem_logged, is_opening;
    pthread_t opener;
    atomic_bool has_opener_ended;
};

/* NULL if there is no such process. `start_ticks` is 0 for whichever has that pid. */
struct watch *watch_new(struct watch_context *context, uint32_t host_pid, uint64_t start_ticks, enum wish wish);

/* It must be at rest, unless the reader has been freed. */
void watch_free(struct watch *watch);

/* Does what is due. */
void watch_advance(struct watch *watch, uint64_t now_ns);

enum watch_state watch_state(const struct watch *watch);
bool watch_has_exited(const struct watch *watch);

static inline bool watch_is_supplement(const struct watch *watch)
{
    return (watch->attachment ? &watch->attachment->order : &watch->order)->is_supplement;
}

static inline bool watch_is_at_rest(const struct watch *watch)
{
    return !watch->attachment;
}
