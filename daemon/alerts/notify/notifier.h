/* Brings alerts to one target, one request at a time, and tries again with a growing delay. It owns its target and its
 * queue. Only the main thread calls it.
 *
 * A webhook gets each change once, in order. Alertmanager gets the whole state at each change and again at intervals,
 * so a member that was away catches up with the first request that it answers.
 */
#pragma once

#include "alerts/alert_list.h"
#include "alerts/notify/http_client.h"
#include "alerts/notify/receipts.h"
#include "alerts/notify/targets.h"
#include "alerts/notify/unsent.h"

#define NOTIFIER_QUEUE 256

struct notifier;

/* What every notifier borrows. */
struct notifier_context {
    struct ev_loop *loop;
    struct http_client *client;
    const struct alert_list *list;
    const char *labels; /* the operator's */
    struct receipts *receipts;
};

struct notifier_status {
    enum target_kind kind;
    const char *name; /* borrowed */
    uint64_t sent, failed, dropped;
    size_t queued;
    struct error problem; /* why the last attempt failed */
};

/* Both take over the target. Only a webhook uses its slot among the receipts. */
struct notifier *notifier_new(const struct notifier_context *context, struct target *target, size_t receipt_slot);
void notifier_retarget(struct notifier *notifier, struct target *target, size_t receipt_slot);
void notifier_free(struct notifier *notifier);

const struct target *notifier_target(const struct notifier *notifier);
const struct notification_queue *notifier_queue(const struct notifier *notifier);
struct notifier_status notifier_status(const struct notifier *notifier);

/* The alert has fired, resolved or gained evidence. */
void notifier_tell(struct notifier *notifier, struct alert *alert);

/* Copies the queue of an earlier run. Once all its messages are queued, those with a receipt are dropped. */
void notifier_restore(struct notifier *notifier, const struct notification_queue *queue);
void notifier_drop_received(struct notifier *notifier);

/* Before an exit: cuts its own pause short, though not one that the receiver has asked for. It is then busy until all
 * is sent, an attempt fails, or the receiver asks for a pause beyond the deadline. */
void notifier_hurry(struct notifier *notifier);
bool notifier_is_busy(const struct notifier *notifier, uint64_t deadline_ns);
