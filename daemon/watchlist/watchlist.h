/* Decides which local processes are watched through EventPipe: those that somebody has asked for, and those that a
 * pattern of the settings matches. It also decides whether each needs all events, or only those that LTTng cannot give.
 * The daemon owns it, and only the main thread calls it, and is called back. */
#pragma once

#include "discovery/discovery.h"
#include "tracker/workers.h"
#include "watchlist/watch.h"

#define MAX_WATCHES 1000

struct watchlist;

/* Everything is borrowed, and the settings may change. */
struct watchlist_parts {
    struct ev_loop *loop;
    struct watch_source *source;
    struct discovery *discovery;
    struct stats *stats;
    const struct settings *settings;
    const char *boot_id;
};

/* Takes up what was asked for before a restart. */
struct watchlist *watchlist_new(struct watchlist_parts parts);

/* In this order, and the reader is freed between the two. The first answers all who wait. Both accept NULL. */
void watchlist_halt(struct watchlist *list);
void watchlist_free(struct watchlist *list);

/* Call when the settings have changed. Accepts NULL. */
void watchlist_review(struct watchlist *list);

/* With the watch, which is borrowed, or else NULL and the problem. */
typedef void watch_answer(void *context, const struct watch *watch, const char *problem);

/* Each answers, then or later, once the statistics show its effect. A first attempt that fails is not repeated. */
void watchlist_start(struct watchlist *list, uint32_t host_pid, watch_answer *answer, void *context);
void watchlist_stop(struct watchlist *list, uint32_t host_pid, watch_answer *answer, void *context);

/* Follow it by `hh.next`. */
const struct watch *watchlist_first(const struct watchlist *list);

/* Accepts NULL. */
bool watchlist_is_watching(const struct watchlist *list, const char *process_id);

/* How many processes match a pattern now, and are left out because of MAX_WATCHES. */
size_t watchlist_left_out(const struct watchlist *list);
