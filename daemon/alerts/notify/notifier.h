/* Brings alerts to one target, one request at a time, and tries again with a growing delay.
 *
 * A webhook gets each change once, in order. Alertmanager gets the whole state at each change and again at intervals,
 * so a member that was away catches up with the first request that it answers.
 */
#pragma once

#include "alerts/alert_list.h"
#include "alerts/notify/http_client.h"
#include "alerts/notify/receipts.h"
#include "alerts/notify/targets.h"

#define NOTIFIER_QUEUE 256

/* What all notifiers share. */
struct notifier_context {
    struct ev_loop *loop;
    struct http_client *client;
    const struct alert_list *list;
    char labels[2048];
    struct receipts receipts;
};

struct notifier {
    struct notifier_context *shared;
    struct target target;
    size_t receipt_slot; /* a webhook's */
    json_t *queue;       /* a webhook's messages; for Alertmanager, the resolved alerts that it is still to hear of */
    size_t in_request;   /* how many at the front of the queue are on their way */
    bool has_news;
    struct delivery *delivery;
    ev_timer timer;
    uint64_t backoff_ns;
    uint64_t failing_since_ns; /* for the message at the front; 0 if it has not failed */
    uint64_t not_before_ns;    /* from the last answer's Retry-After; 0 if it had none */

    uint64_t sent, failed, dropped;
    struct delivery_result last; /* of the last attempt */
};

/* Both take over the target. */
struct notifier *notifier_new(struct notifier_context *shared, struct target *target);
void notifier_retarget(struct notifier *notifier, struct target *target);
void notifier_free(struct notifier *notifier);

/* The alert has fired, resolved or gained evidence. */
void notifier_tell(struct notifier *notifier, json_t *alert);

/* Takes back the queue of an earlier run. Once all its messages are queued, those with a receipt are dropped. */
void notifier_restore(struct notifier *notifier, json_t *queue);
void notifier_drop_received(struct notifier *notifier);

/* Before an exit: cuts its own pause short, though not one that the receiver has asked for. It is then busy until all
 * is sent, an attempt fails, or the receiver asks for a pause beyond the deadline. */
void notifier_hurry(struct notifier *notifier);
bool notifier_is_busy(const struct notifier *notifier, uint64_t deadline_ns);

/* Why the last attempt failed. */
struct error notifier_problem(const struct notifier *notifier);
