#include "alerts/notify/notifiers.h"

#include "alerts/notify/messages.h"
#include "common/clock.h"
#include "common/log.h"

#define LONGEST_WAIT_FOR_CHECKPOINT (5 * SECOND) /* a stuck disk must not silence alerts */
#define LONGEST_FLUSH (3 * SECOND)
#define LOG_SLOT 0
#define LOG_NAME "" /* which no webhook has */

static void tell_log(struct notifiers *notifiers, const json_t *alert)
{
    if (!notifiers->logs)
        return;
    AUTO_FREE char *line = alert_line(alert);
    AUTO_FREE char *key = notification_key(alert);
    log_at(alert_is(alert, "firing") ? LOG_WARNING : LOG_INFO, "%s", line);
    receipts_note(&notifiers->shared.receipts, LOG_SLOT, LOG_NAME, key);
}

static void tell_each(struct notifiers *notifiers, enum target_kind kind, json_t *alert)
{
    for (size_t i = 0; i < notifiers->count; i++)
        if (notifiers->items[i]->target.kind == kind)
            notifier_tell(notifiers->items[i], alert);
}

static void wait_from(struct notifiers *notifiers, uint64_t since_ns)
{
    uint64_t left_ns = minus_or_zero(since_ns + LONGEST_WAIT_FOR_CHECKPOINT, monotonic_ns());
    ev_timer_set(&notifiers->waited_too_long, to_seconds(left_ns), 0);
    ev_timer_start(notifiers->shared.loop, &notifiers->waited_too_long);
}

static void announce(struct notifiers *notifiers, size_t count)
{
    if (!count)
        return;
    while (count--) {
        json_t *alert = json_array_get(notifiers->unsaved, 0);
        tell_log(notifiers, alert);
        tell_each(notifiers, TARGET_WEBHOOK, alert);
        json_array_remove(notifiers->unsaved, 0);
    }
    notifiers->being_saved = 0;
    ev_timer_stop(notifiers->shared.loop, &notifiers->waited_too_long);
    if (json_array_size(notifiers->unsaved))
        wait_from(notifiers, notifiers->rest_since_ns);
}

static void on_waited_too_long(struct ev_loop *loop, ev_timer *timer, int events)
{
    (void)loop, (void)events;
    struct notifiers *notifiers = timer->data;
    announce(notifiers, json_array_size(notifiers->unsaved));
}

void notifiers_tell(struct notifiers *notifiers, json_t *alert)
{
    bool is_firing = alert_is(alert, "firing");
    if (is_firing ? notifiers->is_held : !json_is_true(json_object_get(alert, "notified")))
        return;
    json_object_set_new(alert, "notified", json_true());
    tell_each(notifiers, TARGET_ALERTMANAGER, alert);

    size_t ahead = json_array_size(notifiers->unsaved);
    json_array_append_new(notifiers->unsaved, json_deep_copy(alert));
    if (!notifiers->awaits_checkpoints)
        announce(notifiers, 1);
    else if (!ahead)
        wait_from(notifiers, monotonic_ns());
    else if (ahead == notifiers->being_saved)
        notifiers->rest_since_ns = monotonic_ns();
}

void notifiers_release(struct notifiers *notifiers)
{
    const char *subject;
    json_t *alert;
    notifiers->is_held = false;
    json_object_foreach(notifiers->shared.list->current, subject, alert)
        if (alert_is(alert, "firing") && !json_is_true(json_object_get(alert, "notified")))
            notifiers_tell(notifiers, alert);
}

static char *queue_name(const struct notifier *notifier)
{
    return must_format("%s %s", target_kind_names[notifier->target.kind], notifier->target.name);
}

json_t *notifiers_begin_checkpoint(struct notifiers *notifiers)
{
    json_t *queues = json_object();
    for (size_t i = 0; i < notifiers->count; i++) {
        AUTO_FREE char *name = queue_name(notifiers->items[i]);
        if (json_array_size(notifiers->items[i]->queue))
            json_object_set_new(queues, name, json_deep_copy(notifiers->items[i]->queue));
    }
    notifiers->being_saved = json_array_size(notifiers->unsaved);
    return json_pack("{s:o, s:o}", "changes", json_deep_copy(notifiers->unsaved), "queues", queues);
}

void notifiers_end_checkpoint(struct notifiers *notifiers)
{
    announce(notifiers, notifiers->being_saved);
}

static void restore_queues(struct notifiers *notifiers, json_t *saved)
{
    json_auto_t *queues = json_copy(saved);
    for (size_t i = 0; i < notifiers->count; i++) {
        AUTO_FREE char *name = queue_name(notifiers->items[i]);
        notifier_restore(notifiers->items[i], json_object_get(queues, name));
        json_object_del(queues, name);
    }
    const char *name;
    json_t *queue;
    json_object_foreach(queues, name, queue)
        log_warning("%s is no longer configured; notifications for it that are dropped: %zu", name,
                    json_array_size(queue));
}

static void restore_changes(struct notifiers *notifiers, const json_t *changes)
{
    size_t logged = 0, index;
    json_t *alert;
    json_array_foreach(changes, index, alert) {
        AUTO_FREE char *key = notification_key(alert);
        if (receipts_have(&notifiers->shared.receipts, LOG_NAME, key))
            logged = index + 1;
    }
    json_array_foreach(changes, index, alert) {
        if (index >= logged)
            tell_log(notifiers, alert);
        tell_each(notifiers, TARGET_WEBHOOK, alert);
    }
}

void notifiers_resume(struct notifiers *notifiers, const char *state_folder, const json_t *unsent)
{
    notifiers->awaits_checkpoints = true;
    receipts_open(&notifiers->shared.receipts, state_folder);
    restore_queues(notifiers, json_object_get(unsent, "queues"));
    restore_changes(notifiers, json_object_get(unsent, "changes"));
    for (size_t i = 0; i < notifiers->count; i++)
        notifier_drop_received(notifiers->items[i]);
}

static bool is_any_busy(const struct notifiers *notifiers, uint64_t deadline_ns)
{
    for (size_t i = 0; i < notifiers->count; i++)
        if (notifier_is_busy(notifiers->items[i], deadline_ns))
            return true;
    return json_array_size(notifiers->unsaved) > 0;
}

static void on_flush_deadline(struct ev_loop *loop, ev_timer *timer, int events)
{
    (void)loop, (void)timer, (void)events;
}

void notifiers_flush(struct notifiers *notifiers)
{
    struct ev_loop *loop = notifiers->shared.loop;
    uint64_t deadline_ns = monotonic_ns() + LONGEST_FLUSH;
    for (size_t i = 0; i < notifiers->count; i++)
        notifier_hurry(notifiers->items[i]);
    ev_timer deadline;
    ev_timer_init(&deadline, on_flush_deadline, to_seconds(LONGEST_FLUSH), 0);
    ev_timer_start(loop, &deadline);
    while (ev_is_active(&deadline) && is_any_busy(notifiers, deadline_ns))
        ev_run(loop, EVRUN_ONCE);
    ev_timer_stop(loop, &deadline);
}

void notifiers_log_unsent(const struct notifiers *notifiers)
{
    for (size_t i = 0; i < notifiers->count; i++) {
        const struct notifier *notifier = notifiers->items[i];
        size_t count = json_array_size(notifier->queue);
        if (count && notifier->target.kind == TARGET_WEBHOOK)
            log_warning("posts that webhook %s has not taken: %zu; %s", notifier->target.name, count,
                        notifiers->awaits_checkpoints ? "the next start sends them"
                                                      : "they are lost, since no folder is set under [state]");
    }
}

/* Takes it out of the list, if it is there. */
static struct notifier *take_twin(struct notifiers *notifiers, const struct target *target)
{
    for (size_t i = 0; i < notifiers->count; i++) {
        struct notifier *notifier = notifiers->items[i];
        if (notifier->target.kind == target->kind && text_equal(notifier->target.name, target->name)) {
            notifiers->items[i] = notifiers->items[--notifiers->count];
            return notifier;
        }
    }
    return NULL;
}

static void free_all(struct notifiers *notifiers)
{
    for (size_t i = 0; i < notifiers->count; i++)
        notifier_free(notifiers->items[i]);
    free(notifiers->items);
}

void notifiers_configure(struct notifiers *notifiers, const struct settings *settings, struct targets *targets)
{
    notifiers->logs = settings->logs_alerts;
    FORMAT(notifiers->shared.labels, "%s", settings->alert_labels);
    struct notifier **items = must_zalloc(targets->count * sizeof *items);
    size_t slot = LOG_SLOT;
    for (size_t i = 0; i < targets->count; i++) {
        if ((items[i] = take_twin(notifiers, &targets->items[i])))
            notifier_retarget(items[i], &targets->items[i]);
        else
            items[i] = notifier_new(&notifiers->shared, &targets->items[i]);
        if (items[i]->target.kind == TARGET_WEBHOOK)
            items[i]->receipt_slot = ++slot;
    }
    free_all(notifiers);
    notifiers->items = items;
    notifiers->count = targets->count;
}

void notifiers_init(struct notifiers *notifiers, struct ev_loop *loop, const struct alert_list *list)
{
    *notifiers = (struct notifiers){ .shared = { .loop = loop, .client = http_client_new(loop), .list = list },
                                     .is_held = true,
                                     .unsaved = json_array() };
    ev_init(&notifiers->waited_too_long, on_waited_too_long);
    notifiers->waited_too_long.data = notifiers;
}

void notifiers_destroy(struct notifiers *notifiers)
{
    free_all(notifiers);
    ev_timer_stop(notifiers->shared.loop, &notifiers->waited_too_long);
    json_decref(notifiers->unsaved);
    receipts_close(&notifiers->shared.receipts);
    http_client_free(notifiers->shared.client);
}
