#include "alerts/notify/notifier.h"

#include "alerts/notify/messages.h"
#include "common/clock.h"
#include "common/log.h"

#define FIRST_BACKOFF (250 * MILLISECOND)
#define LONGEST_BACKOFF (10 * SECOND)
#define GIVE_UP_AFTER HOUR /* on one message to a webhook */
#define REPEAT_RESOLVED (5 * MINUTE)
#define INTERVALS_TO_EXPIRY 4

struct notifier {
    const struct notifier_context *context;
    struct target target;
    size_t receipt_slot;

    struct notification_queue queue; /* for Alertmanager, only the resolved alerts that it is still to hear of */
    size_t in_request;               /* how many at the front of the queue are on their way */
    bool has_news;
    struct delivery *delivery; /* NULL between requests */
    ev_timer timer;
    uint64_t backoff_ns;
    uint64_t failing_since_ns; /* for the message at the front; 0 if it has not failed */
    uint64_t not_before_ns;    /* from the last answer's Retry-After; 0 if it had none */

    uint64_t sent, failed, dropped;
    struct delivery_result last; /* of the last attempt */
};

static void wake_in(struct notifier *notifier, uint64_t delay_ns)
{
    delay_ns = MAX(delay_ns, minus_or_zero(notifier->not_before_ns, monotonic_ns()));
    ev_now_update(notifier->context->loop); /* a timer counts from the loop's idea of now, and would be early */
    ev_timer_stop(notifier->context->loop, &notifier->timer);
    ev_timer_set(&notifier->timer, to_seconds(delay_ns), 0);
    ev_timer_start(notifier->context->loop, &notifier->timer);
}

static bool is_webhook(const struct notifier *notifier)
{
    return notifier->target.kind == TARGET_WEBHOOK;
}

static json_t *whole_state(const struct notifier *notifier)
{
    const char *labels = notifier->context->labels;
    uint64_t now_ns = clock_ns(CLOCK_REALTIME), expires_ns = now_ns + INTERVALS_TO_EXPIRY * notifier->target.resend_ns;
    json_t *messages = json_array();
    for (size_t i = 0; i < notifier->queue.count; i++)
        json_array_append_new(messages,
                              alertmanager_message(notifier->queue.items[i].alert, labels, now_ns, expires_ns));

    CLEANUP(alerts_clear) struct alerts current = alert_list_current(notifier->context->list);
    for (size_t i = 0; i < current.count; i++) {
        const struct alert *alert = current.items[i];
        if (alert->is_notified && target_takes(&notifier->target, alert->severity))
            json_array_append_new(messages, alertmanager_message(alert, labels, now_ns, expires_ns));
    }
    return messages;
}

/* After an answer that is final. A webhook hears of a change once, while Alertmanager hears of an end for a while. */
static void forget_answered(struct notifier *notifier)
{
    uint64_t old_ns = clock_ns(CLOCK_REALTIME) - REPEAT_RESOLVED;
    for (size_t i = notifier->in_request; i-- > 0;)
        if (is_webhook(notifier) || notifier->queue.items[i].alert->ended_unix_ns < old_ns)
            notification_queue_remove(&notifier->queue, i);
}

static struct error last_problem(const struct notifier *notifier)
{
    struct error problem;
    fail(&problem, "%s%s%s", notifier->last.problem, *notifier->last.reason ? ": " : "", notifier->last.reason);
    return problem;
}

/* A lasting problem is logged once, although its reason may hold a new request id each time. */
static void note_result(struct notifier *notifier, const struct delivery_result *result, bool is_dropped)
{
    const char *kind = target_kind_names[notifier->target.kind], *name = notifier->target.name;
    bool is_new = !text_equal(result->problem, notifier->last.problem);
    notifier->last = *result;
    notifier->not_before_ns = result->retry_after_ns ? monotonic_ns() + result->retry_after_ns : 0;
    notifier->dropped += is_dropped;
    if (result->outcome == DELIVERED) {
        notifier->sent++;
        if (is_new)
            log_info("%s %s takes notifications again", kind, name);
        return;
    }
    notifier->failed++;
    if (is_new || is_dropped)
        log_warning("cannot notify %s %s%s: %s", kind, name, is_dropped ? ", and the post is dropped" : "",
                    last_problem(notifier).text);
}

static char *key_at(const struct notifier *notifier, size_t index)
{
    return notification_key(notifier->queue.items[index].alert);
}

static void on_done(void *context, const struct delivery_result *result)
{
    struct notifier *notifier = context;
    notifier->delivery = NULL;
    notifier->failing_since_ns = notifier->failing_since_ns ?: monotonic_ns();
    bool is_given_up = is_webhook(notifier) && monotonic_ns() - notifier->failing_since_ns >= GIVE_UP_AFTER;
    if (result->outcome == WORTH_RETRYING && !is_given_up) {
        note_result(notifier, result, false);
        notifier->in_request = 0;
        notifier->has_news = true;
        notifier->backoff_ns = MIN(MAX(2 * notifier->backoff_ns, FIRST_BACKOFF), LONGEST_BACKOFF);
        wake_in(notifier, notifier->backoff_ns);
        return;
    }
    if (is_webhook(notifier) && notifier->in_request) {
        AUTO_FREE char *key = key_at(notifier, 0);
        receipts_note(notifier->context->receipts, notifier->receipt_slot, notifier->target.name, key);
    }
    note_result(notifier, result, result->outcome != DELIVERED && is_webhook(notifier));
    forget_answered(notifier);
    notifier->in_request = notifier->failing_since_ns = notifier->backoff_ns = 0;
    wake_in(notifier, is_webhook(notifier) || notifier->has_news ? 0 : notifier->target.resend_ns);
}

/* NULL or empty if there is nothing to say. */
static json_t *next_body(const struct notifier *notifier)
{
    if (!is_webhook(notifier))
        return whole_state(notifier);
    if (!notifier->queue.count)
        return NULL;
    json_t *body = notifier->queue.items[0].body;
    if (notifier->target.is_text_only)
        return json_pack("{s:s}", "text", json_text_at(body, "text"));
    return json_incref(body);
}

static void on_timer(struct ev_loop *loop, ev_timer *timer, int events)
{
    (void)loop, (void)events;
    struct notifier *notifier = timer->data;
    json_auto_t *body = next_body(notifier);
    notifier->has_news = false;
    if (!json_array_size(body) && !json_object_size(body)) {
        notifier->backoff_ns = 0;
        return;
    }
    AUTO_FREE char *text = json_render(body, false);
    AUTO_FREE char *key = is_webhook(notifier) ? key_at(notifier, 0) : NULL;
    notifier->in_request = is_webhook(notifier) ? 1 : notifier->queue.count;
    notifier->delivery =
        http_client_post(notifier->context->client, &notifier->target.address, text, key, on_done, notifier);
}

static void remove_queued(struct notifier *notifier, size_t index)
{
    notification_queue_remove(&notifier->queue, index);
    if (index < notifier->in_request)
        notifier->in_request--;
}

void notifier_tell(struct notifier *notifier, struct alert *alert)
{
    if (!target_takes(&notifier->target, alert->severity))
        return;
    if (is_webhook(notifier)) {
        json_t *body = webhook_message(alert, notifier->context->labels);
        notification_queue_append(&notifier->queue, (struct notification){ alert_copy(alert), body });
    } else {
        /* An earlier end has the same labels, and would resolve this alert. */
        for (size_t i = notifier->queue.count; i-- > 0;)
            if (alert_subjects_equal(&notifier->queue.items[i].alert->subject, &alert->subject))
                remove_queued(notifier, i);
        if (alert->state == ALERT_RESOLVED)
            notification_queue_append(&notifier->queue, (struct notification){ .alert = shared_ref(alert) });
    }
    if (notifier->queue.count > NOTIFIER_QUEUE) {
        remove_queued(notifier, 0);
        notifier->dropped++;
    }
    notifier->has_news = true;
    if (!notifier->delivery && !notifier->backoff_ns)
        wake_in(notifier, 0);
}

void notifier_restore(struct notifier *notifier, const struct notification_queue *queue)
{
    for (size_t i = 0; i < queue->count; i++) {
        const struct notification *item = &queue->items[i];
        if (item->body || !is_webhook(notifier))
            notification_queue_append(&notifier->queue,
                                      (struct notification){ alert_copy(item->alert), json_incref(item->body) });
    }
}

void notifier_drop_received(struct notifier *notifier)
{
    size_t received = 0;
    for (size_t i = 0; is_webhook(notifier) && i < notifier->queue.count; i++) {
        AUTO_FREE char *key = key_at(notifier, i);
        if (receipts_have(notifier->context->receipts, notifier->target.name, key))
            received = i + 1;
    }
    while (received--)
        remove_queued(notifier, 0);
}

void notifier_hurry(struct notifier *notifier)
{
    if (notifier->delivery || !notifier->backoff_ns)
        return;
    notifier->backoff_ns = 0;
    wake_in(notifier, 0);
}

bool notifier_is_busy(const struct notifier *notifier, uint64_t deadline_ns)
{
    if (notifier->delivery)
        return true;
    bool has_work = is_webhook(notifier) ? notifier->queue.count > 0 : notifier->has_news;
    bool may_try_in_time = notifier->not_before_ns ? notifier->not_before_ns < deadline_ns : !notifier->backoff_ns;
    return has_work && may_try_in_time;
}

/* A post that is on its way to the same URL goes on, or the receiver would get it twice. */
void notifier_retarget(struct notifier *notifier, struct target *target, size_t receipt_slot)
{
    if (!text_equal(notifier->target.address.url ?: "", target->address.url)) {
        http_client_cancel(notifier->delivery);
        notifier->delivery = NULL;
        notifier->in_request = notifier->failing_since_ns = notifier->not_before_ns = 0;
    }
    address_clear(&notifier->target.address);
    notifier->target = *target;
    notifier->receipt_slot = receipt_slot;
    target->address = (struct address){ 0 };
    notifier->backoff_ns = 0;
    notifier->has_news = true;
    if (!notifier->delivery)
        wake_in(notifier, 0);
}

struct notifier *notifier_new(const struct notifier_context *context, struct target *target, size_t receipt_slot)
{
    struct notifier *notifier = must_zalloc(sizeof *notifier);
    notifier->context = context;
    ev_init(&notifier->timer, on_timer);
    notifier->timer.data = notifier;
    notifier_retarget(notifier, target, receipt_slot);
    return notifier;
}

void notifier_free(struct notifier *notifier)
{
    http_client_cancel(notifier->delivery);
    ev_timer_stop(notifier->context->loop, &notifier->timer);
    address_clear(&notifier->target.address);
    notification_queue_clear(&notifier->queue);
    free(notifier);
}

const struct target *notifier_target(const struct notifier *notifier)
{
    return &notifier->target;
}

const struct notification_queue *notifier_queue(const struct notifier *notifier)
{
    return &notifier->queue;
}

struct notifier_status notifier_status(const struct notifier *notifier)
{
    return (struct notifier_status){ .kind = notifier->target.kind,
                                     .name = notifier->target.name,
                                     .sent = notifier->sent,
                                     .failed = notifier->failed,
                                     .dropped = notifier->dropped,
                                     .queued = notifier->queue.count,
                                     .problem = last_problem(notifier) };
}
