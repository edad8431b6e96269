#include "alerts/notify/notifiers.h"

#include "alerts/notify/messages.h"
#include "common/clock.h"
#include "common/log.h"

#define LONGEST_WAIT_FOR_CHECKPOINT (5 * SECOND) /* a stuck disk must not silence alerts */
#define LONGEST_FLUSH (3 * SECOND)
#define LOG_SLOT 0
#define LOG_NAME "" /* which no webhook has */

struct notifiers {
    struct notifier_context context;
    char labels[sizeof((struct settings){ 0 }.alert_labels)];
    struct receipts receipts;
    struct notifier **items;
    size_t count;
    bool logs;
    bool is_held;

    bool awaits_checkpoints;
    struct alerts unsaved;  /* copies of the alerts that wait for a checkpoint, oldest first */
    size_t being_saved;     /* how many at the front are in the checkpoint that is being written */
    uint64_t rest_since_ns; /* when the first after those came */
    ev_timer waited_too_long;
};

static void tell_log(struct notifiers *notifiers, const struct alert *alert)
{
    if (!notifiers->logs)
        return;
    AUTO_FREE char *line = alert_line(alert);
    AUTO_FREE char *key = notification_key(alert);
    log_at(alert->state == ALERT_FIRING ? LOG_WARNING : LOG_INFO, "%s", line);
    receipts_note(&notifiers->receipts, LOG_SLOT, LOG_NAME, key);
}

static void tell_each(struct notifiers *notifiers, enum target_kind kind, struct alert *alert)
{
    for (size_t i = 0; i < notifiers->count; i++)
        if (notifier_target(notifiers->items[i])->kind == kind)
            notifier_tell(notifiers->items[i], alert);
}

static void wait_from(struct notifiers *notifiers, uint64_t since_ns)
{
    uint64_t left_ns = minus_or_zero(since_ns + LONGEST_WAIT_FOR_CHECKPOINT, monotonic_ns());
    ev_timer_set(&notifiers->waited_too_long, to_seconds(left_ns), 0);
    ev_timer_start(notifiers->context.loop, &notifiers->waited_too_long);
}

static void announce(struct notifiers *notifiers, size_t count)
{
    if (!count)
        return;
    while (count--) {
        struct alert *alert = notifiers->unsaved.items[0];
        tell_log(notifiers, alert);
        tell_each(notifiers, TARGET_WEBHOOK, alert);
        alerts_remove_first(&notifiers->unsaved);
    }
    notifiers->being_saved = 0;
    ev_timer_stop(notifiers->context.loop, &notifiers->waited_too_long);
    if (notifiers->unsaved.count)
        wait_from(notifiers, notifiers->rest_since_ns);
}

static void on_waited_too_long(struct ev_loop *loop, ev_timer *timer, int events)
{
    (void)loop, (void)events;
    struct notifiers *notifiers = timer->data;
    announce(notifiers, notifiers->unsaved.count);
}

void notifiers_tell(struct notifiers *notifiers, struct alert *alert)
{
    bool is_to_be_told = alert->state == ALERT_FIRING ? !notifiers->is_held : alert->is_notified;
    if (!is_to_be_told)
        return;
    alert->is_notified = true;
    tell_each(notifiers, TARGET_ALERTMANAGER, alert);

    size_t ahead = notifiers->unsaved.count;
    alerts_append(&notifiers->unsaved, alert_copy(alert));
    if (!notifiers->awaits_checkpoints)
        announce(notifiers, 1);
    else if (!ahead)
        wait_from(notifiers, monotonic_ns());
    else if (ahead == notifiers->being_saved)
        notifiers->rest_since_ns = monotonic_ns();
}

void notifiers_hold(struct notifiers *notifiers)
{
    notifiers->is_held = true;
}

bool notifiers_are_held(const struct notifiers *notifiers)
{
    return notifiers->is_held;
}

void notifiers_release(struct notifiers *notifiers)
{
    CLEANUP(alerts_clear) struct alerts current = alert_list_current(notifiers->context.list);
    notifiers->is_held = false;
    for (size_t i = 0; i < current.count; i++)
        if (current.items[i]->state == ALERT_FIRING && !current.items[i]->is_notified)
            notifiers_tell(notifiers, current.items[i]);
}

static char *receiver_name(const struct notifier *notifier)
{
    const struct target *target = notifier_target(notifier);
    return must_format("%s %s", target_kind_names[target->kind], target->name);
}

struct unsent notifiers_begin_checkpoint(struct notifiers *notifiers)
{
    struct unsent unsent = { .changes = alerts_copy(&notifiers->unsaved) };
    for (size_t i = 0; i < notifiers->count; i++) {
        const struct notification_queue *queue = notifier_queue(notifiers->items[i]);
        if (queue->count)
            APPEND(unsent.queues, unsent.queue_count,
                   (struct receiver_queue){ receiver_name(notifiers->items[i]), notification_queue_copy(queue) });
    }
    notifiers->being_saved = notifiers->unsaved.count;
    return unsent;
}

void notifiers_end_checkpoint(struct notifiers *notifiers)
{
    announce(notifiers, notifiers->being_saved);
}

static void restore_queue(struct notifiers *notifiers, const struct receiver_queue *saved)
{
    for (size_t i = 0; i < notifiers->count; i++) {
        AUTO_FREE char *name = receiver_name(notifiers->items[i]);
        if (text_equal(name, saved->receiver)) {
            notifier_restore(notifiers->items[i], &saved->queue);
            return;
        }
    }
    log_warning("%s is no longer configured; notifications for it that are dropped: %zu", saved->receiver,
                saved->queue.count);
}

static void restore_changes(struct notifiers *notifiers, const struct alerts *changes)
{
    size_t logged = 0;
    for (size_t i = 0; i < changes->count; i++) {
        AUTO_FREE char *key = notification_key(changes->items[i]);
        if (receipts_have(&notifiers->receipts, LOG_NAME, key))
            logged = i + 1;
    }
    for (size_t i = 0; i < changes->count; i++) {
        if (i >= logged)
            tell_log(notifiers, changes->items[i]);
        tell_each(notifiers, TARGET_WEBHOOK, changes->items[i]);
    }
}

void notifiers_resume(struct notifiers *notifiers, const char *state_folder, const struct unsent *unsent)
{
    notifiers->awaits_checkpoints = true;
    receipts_open(&notifiers->receipts, state_folder);
    for (size_t i = 0; i < unsent->queue_count; i++)
        restore_queue(notifiers, &unsent->queues[i]);
    restore_changes(notifiers, &unsent->changes);
    for (size_t i = 0; i < notifiers->count; i++)
        notifier_drop_received(notifiers->items[i]);
}

static bool is_any_busy(const struct notifiers *notifiers, uint64_t deadline_ns)
{
    for (size_t i = 0; i < notifiers->count; i++)
        if (notifier_is_busy(notifiers->items[i], deadline_ns))
            return true;
    return notifiers->unsaved.count > 0;
}

static void on_flush_deadline(struct ev_loop *loop, ev_timer *timer, int events)
{
    (void)loop, (void)timer, (void)events;
}

void notifiers_flush(struct notifiers *notifiers)
{
    struct ev_loop *loop = notifiers->context.loop;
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
        struct notifier_status status = notifier_status(notifiers->items[i]);
        if (status.queued && status.kind == TARGET_WEBHOOK)
            log_warning("posts that webhook %s has not taken: %zu; %s", status.name, status.queued,
                        notifiers->awaits_checkpoints ? "the next start sends them"
                                                      : "they are lost, since no folder is set under [state]");
    }
}

/* Takes the notifier of that kind and name out of the list. NULL if there is none. */
static struct notifier *take_notifier_for(struct notifiers *notifiers, const struct target *target)
{
    for (size_t i = 0; i < notifiers->count; i++) {
        struct notifier *notifier = notifiers->items[i];
        const struct target *own = notifier_target(notifier);
        if (own->kind == target->kind && text_equal(own->name, target->name)) {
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
    FORMAT(notifiers->labels, "%s", settings->alert_labels);
    struct notifier **items = must_zalloc(targets->count * sizeof *items);
    size_t slot = LOG_SLOT;
    for (size_t i = 0; i < targets->count; i++) {
        struct target *target = &targets->items[i];
        if (target->kind == TARGET_WEBHOOK)
            slot++;
        items[i] = take_notifier_for(notifiers, target);
        if (items[i])
            notifier_retarget(items[i], target, slot);
        else
            items[i] = notifier_new(&notifiers->context, target, slot);
    }
    free_all(notifiers);
    notifiers->items = items;
    notifiers->count = targets->count;
}

size_t notifiers_count(const struct notifiers *notifiers)
{
    return notifiers->count;
}

struct notifier_status notifiers_status(const struct notifiers *notifiers, size_t index)
{
    return notifier_status(notifiers->items[index]);
}

struct notifiers *notifiers_new(struct ev_loop *loop, const struct alert_list *list)
{
    struct notifiers *notifiers = must_zalloc(sizeof *notifiers);
    notifiers->context = (struct notifier_context){ .loop = loop,
                                                    .client = http_client_new(loop),
                                                    .list = list,
                                                    .labels = notifiers->labels,
                                                    .receipts = &notifiers->receipts };
    notifiers->is_held = true;
    ev_init(&notifiers->waited_too_long, on_waited_too_long);
    notifiers->waited_too_long.data = notifiers;
    return notifiers;
}

void notifiers_free(struct notifiers *notifiers)
{
    free_all(notifiers);
    ev_timer_stop(notifiers->context.loop, &notifiers->waited_too_long);
    alerts_clear(&notifiers->unsaved);
    receipts_close(&notifiers->receipts);
    http_client_free(notifiers->context.client);
    free(notifiers);
}
