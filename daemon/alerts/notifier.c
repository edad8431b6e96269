#include "alerts/notifier.h"

#include "alerts/messages.h"
#include "common/clock.h"
#include "common/log.h"

#define FIRST_BACKOFF (250 * MILLISECOND)
#define LONGEST_BACKOFF (10 * SECOND)
#define MAX_WEBHOOK_ATTEMPTS 360 /* about an hour */
#define REPEAT_RESOLVED (5 * MINUTE)
#define INTERVALS_TO_EXPIRY 4

static void wake_in(struct notifier *notifier, uint64_t delay_ns)
{
    ev_timer_stop(notifier->office->loop, &notifier->timer);
    ev_timer_set(&notifier->timer, to_seconds(delay_ns), 0);
    ev_timer_start(notifier->office->loop, &notifier->timer);
}

static bool is_webhook(const struct notifier *notifier)
{
    return notifier->target.kind == TARGET_WEBHOOK;
}

static json_t *whole_state(const struct notifier *notifier)
{
    const struct post_office *office = notifier->office;
    uint64_t now_ns = clock_ns(CLOCK_REALTIME), expires_ns = now_ns + INTERVALS_TO_EXPIRY * notifier->target.resend_ns;
    json_t *messages = json_array(), *alert;
    size_t index;
    const char *subject;
    json_array_foreach(notifier->queue, index, alert)
        json_array_append_new(messages, alertmanager_message(alert, office->labels, now_ns, expires_ns));
    json_object_foreach(office->book->current, subject, alert)
        if (json_is_true(json_object_get(alert, "notified")) &&
            target_takes(&notifier->target, alert_text(alert, "severity")))
            json_array_append_new(messages, alertmanager_message(alert, office->labels, now_ns, expires_ns));
    return messages;
}

static void forget_settled(struct notifier *notifier, bool all)
{
    uint64_t old_ns = clock_ns(CLOCK_REALTIME) - REPEAT_RESOLVED, ended_ns;
    for (size_t i = notifier->in_request; i-- > 0;)
        if (all || !time_parse(alert_text(json_array_get(notifier->queue, i), "ended"), &ended_ns) || ended_ns < old_ns)
            json_array_remove(notifier->queue, i);
}

static void note_outcome(struct notifier *notifier, const char *problem)
{
    const char *kind = target_kind_names[notifier->target.kind];
    if (problem && !text_equal(problem, notifier->problem))
        log_warning("cannot notify %s %s: %s", kind, notifier->target.name, problem);
    else if (!problem && *notifier->problem)
        log_info("%s %s takes notifications again", kind, notifier->target.name);
    FORMAT(notifier->problem, "%s", problem ?: "");
    *(problem ? &notifier->failed : &notifier->sent) += 1;
}

static void on_done(void *context, enum outcome outcome, const char *problem)
{
    struct notifier *notifier = context;
    notifier->delivery = NULL;
    note_outcome(notifier, problem);
    if (outcome == WORTH_RETRYING && (!is_webhook(notifier) || ++notifier->attempts < MAX_WEBHOOK_ATTEMPTS)) {
        notifier->in_request = 0;
        notifier->backoff_ns = MIN(MAX(2 * notifier->backoff_ns, FIRST_BACKOFF), LONGEST_BACKOFF);
        wake_in(notifier, notifier->backoff_ns);
        return;
    }
    notifier->dropped += outcome != DELIVERED && is_webhook(notifier);
    forget_settled(notifier, is_webhook(notifier));
    notifier->in_request = notifier->attempts = notifier->backoff_ns = 0;
    wake_in(notifier, is_webhook(notifier) || notifier->has_news ? 0 : notifier->target.resend_ns);
}

static void on_timer(struct ev_loop *loop, ev_timer *timer, int events)
{
    (void)loop, (void)events;
    struct notifier *notifier = timer->data;
    json_auto_t *body = is_webhook(notifier) ? json_incref(json_array_get(notifier->queue, 0)) : whole_state(notifier);
    notifier->has_news = false;
    if (!json_array_size(body) && !json_object_size(body)) {
        notifier->backoff_ns = 0;
        return;
    }
    AUTO_FREE char *text = json_render(body, false);
    notifier->in_request = is_webhook(notifier) ? 1 : json_array_size(notifier->queue);
    notifier->delivery = courier_post(notifier->office->courier, &notifier->target.address, text, on_done, notifier);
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
        json_array_append_new(notifier->queue, webhook_message(alert, notifier->office->labels));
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

void notifier_retarget(struct notifier *notifier, struct target *target)
{
    courier_cancel(notifier->delivery);
    address_clear(&notifier->target.address);
    notifier->delivery = NULL;
    notifier->in_request = notifier->backoff_ns = 0;
    notifier->target = *target;
    target->address = (struct address){ 0 };
    wake_in(notifier, 0);
}

struct notifier *notifier_new(const struct post_office *office, struct target *target)
{
    struct notifier *notifier = must_zalloc(sizeof *notifier);
    *notifier = (struct notifier){ .office = office, .queue = json_array() };
    ev_init(&notifier->timer, on_timer);
    notifier->timer.data = notifier;
    notifier_retarget(notifier, target);
    return notifier;
}

void notifier_free(struct notifier *notifier)
{
    courier_cancel(notifier->delivery);
    ev_timer_stop(notifier->office->loop, &notifier->timer);
    address_clear(&notifier->target.address);
    json_decref(notifier->queue);
    free(notifier);
}
