/* All the ways in which an alert leaves the daemon. Belongs to the main thread. */
#pragma once

#include "alerts/notifier.h"

struct notifiers {
    struct post_office office;
    struct notifier **items;
    size_t count;
    bool logs;
    bool is_held; /* while a backlog is read, in which an alert may turn out to be long over */
};

/* They start held. */
void notifiers_init(struct notifiers *notifiers, struct ev_loop *loop, const struct alert_book *book);
void notifiers_destroy(struct notifiers *notifiers);

/* Takes the targets' addresses. One that keeps its name keeps its queue and counters. */
void notifiers_configure(struct notifiers *notifiers, const struct settings *settings, struct targets *targets);

/* Only the end of an alert whose start was told is told. */
void notifiers_tell(struct notifiers *notifiers, json_t *alert);

/* Tells what has fired meanwhile and is firing still. */
void notifiers_release(struct notifiers *notifiers);
