#include "alerts/notify/notifier.h"

#include "alerts/notify/messages.h"
#include "common/clock.h"
#include "common/log.h"

#define FIRST_BACKOFF (250 * MILLISECOND)
#define LONGEST_BACKOFF (10 * SECOND)
#define GIVE_UP_AFTER HOUR /* on one message to a webhook */
#define REPEAT_RESOLVED (5 * MINUTE)
#define INTERVALS_TO_EXPIRY 4

static void wake_in(struct notifier *notifier, uint64_t delay_ns)
{
    delay_ns = MAX(delay_ns, minus_or_zero(notifier->not_before_ns, monotonic_ns()));
    ev_now_update(notifier->shared->loop); /* a timer counts from the loop's idea of now, and would be early */
    ev_timer_stop(notifier->shared->loop, &notifier->timer);
    ev_timer_set(&notifier->timer, to_seconds(delay_ns), 0);
    ev_timer_start(notifier->shared->loop, &notifier->timer);
}

static bool is_webhook(const struct notifier *notifier)
{
    return notifier->target.kind == TARGET_WEBHOOK;
}

static json_t *whole_state(const struct notifier *notifier)
{
    const struct notifier_context *shared = notifier->shared;
    uint64_t now_ns = clock_ns(CLOCK_REALTIME), expires_ns = now_ns + INTERVALS_TO_EXPIRY * notifier->target.resend_ns;
    json_t *messages = json_array(), *alert;
    size_t index;
    const char *subject;
    json_array_foreach(notifier->queue, index, alert)
        json_array_append_new(messages, alertmanager_message(alert, shared->labels, now_ns, expires_ns));
    json_object_foreach(shared->list->current, subject, alert)
        if (json_is_true(json_object_get(alert, "notified")) &&
            target_takes(&notifier->target, alert_text(alert, "severity")))
            json_array_append_new(messages, alertmanager_message(alert, shared->labels, now_ns, expires_ns));
    return messages;
}

static void forget_settled(struct notifier *notifier, bool all)
{
    uint64_t old_ns = clock_ns(CLOCK_REALTIME) - REPEAT_RESOLVED, ended_ns;
    for (size_t i = notifier->in_request; i-- > 0;)
        if (all || !time_parse(alert_text(json_array_get(notifier->queue, i), "ended"), &ended_ns) || ended_ns < old_ns)
            json_array_remove(notifier->queue, i);
}

struct error notifier_problem(const struct notifier *notifier)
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
                    notifier_problem(notifier).text);
}

static char *key_of(const json_t *message)
{
    return notification_key(json_object_get(message, "alert"));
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
        AUTO_FREE char *key = key_of(json_array_get(notifier->queue, 0));
        receipts_note(&notifier->shared->receipts, notifier->receipt_slot, notifier->target.name, key);
    }
    note_result(notifier, result, result->outcome != DELIVERED && is_webhook(notifier));
    forget_settled(notifier, is_webhook(notifier));
    notifier->in_request = notifier->failing_since_ns = notifier->backoff_ns = 0;
    wake_in(notifier, is_webhook(notifier) || notifier->has_news ? 0 : notifier->target.resend_ns);
}

/* NULL or empty if there is nothing to say. */
static json_t *next_body(const struct notifier *notifier)
{
    if (!is_webhook(notifier))
        return whole_state(notifier);
    json_t *message = json_array_get(notifier->queue, 0);
    if (message && notifier->target.is_text_only)
        return json_pack("{s:s}", "text", alert_text(message, "text"));
    return json_incref(message);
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
    AUTO_FREE char *key = is_webhook(notifier) ? key_of(json_array_get(notifier->queue, 0)) : NULL;
    notifier->in_request = is_webhook(notifier) ? 1 : json_array_size(notifier->queue);
    notifier->delivery =
        http_client_post(notifier->shared->client, &notifier->target.address, text, key, on_done, notifier);
}

static void remove_queued(struct notifier *notifier, size_t index)
{
    json_array_remove(notifier->queue, index);
    notifier->in_request -= index < notifier->in_request;
}

void notifier_tell(struct notifier *notifier, json_t *alert)
{
    if (!target_takes(&notifier->target, alert_text(alert, "severity")))
        return;
    if (is_webhook(notifier)) {
        json_array_append_new(notifier->queue, webhook_message(alert, notifier->shared->labels));
    } else {
        /* An earlier end has the same labels, and would resolve this alert. */
        for (size_t i = json_array_size(notifier->queue); i-- > 0;)
            if (alerts_have_same_subject(json_array_get(notifier->queue, i), alert))
                remove_queued(notifier, i);
        if (alert_is(alert, "resolved"))
            json_array_append(notifier->queue, alert);
    }
    if (json_array_size(notifier->queue) > NOTIFIER_QUEUE) {
        remove_queued(notifier, 0);
        notifier->dropped++;
    }
    notifier->has_news = true;
    if (!notifier->delivery && !notifier->backoff_ns)
        wake_in(notifier, 0);
}

void notifier_restore(struct notifier *notifier, json_t *queue)
{
    size_t index;
    json_t *item;
    json_array_foreach(queue, index, item)
        if (json_is_object(item))
            json_array_append(notifier->queue, item);
}

void notifier_drop_received(struct notifier *notifier)
{
    size_t received = 0;
    for (size_t i = 0; is_webhook(notifier) && i < json_array_size(notifier->queue); i++) {
        AUTO_FREE char *key = key_of(json_array_get(notifier->queue, i));
        if (receipts_have(&notifier->shared->receipts, notifier->target.name, key))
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
    bool has_work = is_webhook(notifier) ? json_array_size(notifier->queue) > 0 : notifier->has_news;
    return has_work && (notifier->not_before_ns ? notifier->not_before_ns < deadline_ns : !notifier->backoff_ns);
}

/* A post that is on its way to the same URL goes on, or the receiver would get it twice. */
void notifier_retarget(struct notifier *notifier, struct target *target)
{
    if (!text_equal(notifier->target.address.url ?: "", target->address.url)) {
        http_client_cancel(notifier->delivery);
        notifier->delivery = NULL;
        notifier->in_request = notifier->failing_since_ns = notifier->not_before_ns = 0;
    }
    address_clear(&notifier->target.address);
    notifier->target = *target;
    target->address = (struct address){ 0 };
    notifier->backoff_ns = 0;
    notifier->has_news = true;
    if (!notifier->delivery)
        wake_in(notifier, 0);
}

struct notifier *notifier_new(struct notifier_context *shared, struct target *target)
{
    struct notifier *notifier = must_zalloc(sizeof *notifier);
    *notifier = (struct notifier){ .shared = shared, .queue = json_array() };
    ev_init(&notifier->timer, on_timer);
    notifier->timer.data = notifier;
    notifier_retarget(notifier, target);
    return notifier;
}

void notifier_free(struct notifier *notifier)
{
    http_client_cancel(notifier->delivery);
    ev_timer_stop(notifier->shared->loop, &notifier->timer);
    address_clear(&notifier->target.address);
    json_decref(notifier->queue);
    free(notifier);
}
