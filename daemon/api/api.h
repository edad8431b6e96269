/* All that the API shows. Everything is borrowed, and belongs to the main thread. A handler on the render thread gets a
 * copy that has no notifiers, no capturer, no watchlist and no list of alerts. */
#pragma once

#include "alerts/notify/notifiers.h"
#include "alerts/rules/judge.h"
#include "alerts/rules/self_watch.h"
#include "capture/capturer.h"
#include "discovery/discovery.h"
#include "http/counters.h"
#include "ingest/ingest.h"
#include "store/checkpoint_writer.h"
#include "store/incident_store.h"
#include "tracker/workers.h"
#include "watchlist/watchlist.h"

/* name, help */
#define DAEMON_COUNTERS(X)                                                                                             \
    X(incident_updates_dropped, "Changes of alerts that were not recorded, because too many were waiting.")            \
    X(reloads, "Times that the configuration was read again.")                                                         \
    X(reloads_rejected, "Those of them in which it was wrong, and the old one stayed.")

struct daemon_counters {
    struct http_counters http;
#define X(name, help) uint64_t name;
    DAEMON_COUNTERS(X)
#undef X
};

struct api {
    const struct settings *settings;
    struct stats *stats;
    struct ingest *ingest;
    struct judge *judge;
    struct alert_list *alerts;
    const struct links *links;
    const struct self_watch *self_watch;
    const struct notifiers *notifiers;                  /* NULL in a report */
    struct discovery *discovery;                        /* NULL for a recording */
    struct capturer *capturer;                          /* NULL for a recording */
    struct kept_results *kept_results;                  /* of captures; NULL for a recording */
    struct watchlist *watchlist;                        /* NULL for a recording */
    const struct checkpoint_writer_status *checkpoints; /* NULL if none are kept */
    bool is_resumed;                                    /* from one */
    struct incident_store *incidents;                   /* NULL in a report */
    struct daemon_counters *counters;
    const struct route *const *const *route_lists; /* each, and the list of them, ends with NULL */
    const struct route *const *views;              /* the one of those lists that has the views of a process */
    const char *mode;
    uint64_t started_unix_ns;
};
