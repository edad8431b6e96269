#include "alerts/notifiers.h"

#include "alerts/messages.h"
#include "common/log.h"

void notifiers_tell(struct notifiers *notifiers, json_t *alert)
{
    bool is_firing = alert_is(alert, "firing");
    if (is_firing ? notifiers->is_held : !json_is_true(json_object_get(alert, "notified")))
        return;
    json_object_set_new(alert, "notified", json_true());
    if (notifiers->logs) {
        AUTO_FREE char *line = alert_line(alert);
        log_at(is_firing ? LOG_WARNING : LOG_INFO, "%s", line);
    }
    for (size_t i = 0; i < notifiers->count; i++)
        notifier_tell(notifiers->items[i], alert);
}

void notifiers_release(struct notifiers *notifiers)
{
    const char *subject;
    json_t *alert;
    notifiers->is_held = false;
    json_object_foreach(notifiers->office.book->current, subject, alert)
        if (alert_is(alert, "firing") && !json_is_true(json_object_get(alert, "notified")))
            notifiers_tell(notifiers, alert);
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
    FORMAT(notifiers->office.labels, "%s", settings->alert_labels);
    struct notifier **items = must_zalloc(targets->count * sizeof *items);
    for (size_t i = 0; i < targets->count; i++) {
        if ((items[i] = take_twin(notifiers, &targets->items[i])))
            notifier_retarget(items[i], &targets->items[i]);
        else
            items[i] = notifier_new(&notifiers->office, &targets->items[i]);
    }
    free_all(notifiers);
    notifiers->items = items;
    notifiers->count = targets->count;
}

void notifiers_init(struct notifiers *notifiers, struct ev_loop *loop, const struct alert_book *book)
{
    *notifiers = (struct notifiers){ .office = { loop, courier_new(loop), book, "" }, .is_held = true };
}

void notifiers_destroy(struct notifiers *notifiers)
{
    free_all(notifiers);
    courier_free(notifiers->office.courier);
}
