/* Brings alerts to one target, one request at a time, and tries again with a growing delay.
 *
 * A webhook gets each change once, in order. Alertmanager gets the whole state at each change and again at intervals,
 * so a member that was away catches up with the first request that it answers.
 */
#pragma once

#include "alerts/book.h"
#include "alerts/targets.h"

#define NOTIFIER_QUEUE 256

/* What all notifiers share. */
struct post_office {
    struct ev_loop *loop;
    struct courier *courier;
    const struct alert_book *book;
    char labels[2048];
};

struct notifier {
    const struct post_office *office;
    struct target target;
    json_t *queue;     /* a webhook's messages; for Alertmanager, the resolved alerts that it is still to hear of */
    size_t in_request; /* how many at the front of the queue are on their way */
    bool has_news;
    struct delivery *delivery;
    ev_timer timer;
    uint64_t backoff_ns, attempts;

    uint64_t sent, failed, dropped;
    char problem[128]; /* of the last attempt; empty if it went well */
};

/* Both take over the target. */
struct notifier *notifier_new(const struct post_office *office, struct target *target);
void notifier_retarget(struct notifier *notifier, struct target *target);
void notifier_free(struct notifier *notifier);

/* The alert has fired, resolved or gained evidence. */
void notifier_tell(struct notifier *notifier, json_t *alert);
