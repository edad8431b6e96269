/* Adds to a JIT alert the code that causes it, by a capture of call stacks. A capture holds a reference to its alert
 * until it ends. Only the main thread calls this. */
#pragma once

#include "alerts/notify/notifiers.h"
#include "capture/capturer.h"
#include "watchlist/watchlist.h"

/* All borrowed. */
struct caller_search {
    struct alert_list *list;
    struct notifiers *notifiers;
    struct capturer *capturer;
    const struct settings *settings;
    alert_listener *on_amended;
    void *context;
    const struct watchlist *watchlist; /* NULL until there is one */
};

/* For each alert that has just fired or resolved, before anyone is told. It never waits for the capture. */
void callers_seek(const struct caller_search *search, struct alert *alert);
