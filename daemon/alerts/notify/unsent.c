#include "alerts/notify/unsent.h"

#include "alerts/alert_json.h"

static void notification_clear(struct notification *notification)
{
    shared_unref(notification->alert);
    json_decref(notification->body);
}

void notification_queue_append(struct notification_queue *queue, struct notification taken)
{
    APPEND(queue->items, queue->count, taken);
}

void notification_queue_remove(struct notification_queue *queue, size_t index)
{
    notification_clear(&queue->items[index]);
    queue->count--;
    memmove(queue->items + index, queue->items + index + 1, (queue->count - index) * sizeof *queue->items);
}

struct notification_queue notification_queue_copy(const struct notification_queue *queue)
{
    struct notification_queue copy = { 0 };
    for (size_t i = 0; i < queue->count; i++) {
        const struct notification *item = &queue->items[i];
        notification_queue_append(&copy, (struct notification){ alert_copy(item->alert), json_deep_copy(item->body) });
    }
    return copy;
}

void notification_queue_clear(struct notification_queue *queue)
{
    for (size_t i = 0; i < queue->count; i++)
        notification_clear(&queue->items[i]);
    free(queue->items);
    *queue = (struct notification_queue){ 0 };
}

void unsent_clear(struct unsent *unsent)
{
    alerts_clear(&unsent->changes);
    for (size_t i = 0; i < unsent->queue_count; i++) {
        free(unsent->queues[i].receiver);
        notification_queue_clear(&unsent->queues[i].queue);
    }
    free(unsent->queues);
    *unsent = (struct unsent){ 0 };
}

/* A webhook's body holds its alert, so it is stored alone. */
static json_t *queue_json(const struct notification_queue *queue)
{
    json_t *array = json_array();
    for (size_t i = 0; i < queue->count; i++) {
        const struct notification *item = &queue->items[i];
        json_array_append_new(array, item->body ? json_incref(item->body) : alert_json(item->alert));
    }
    return array;
}

static bool queue_from_json(const json_t *array, struct notification_queue *queue)
{
    for (size_t i = 0; i < json_array_size(array); i++) {
        json_t *item = json_array_get(array, i);
        const json_t *alert_in_body = json_object_get(item, "alert");
        struct alert *alert = alert_from_json(alert_in_body ?: item);
        if (!alert)
            return false;
        notification_queue_append(queue, (struct notification){ alert, alert_in_body ? json_incref(item) : NULL });
    }
    return true;
}

json_t *unsent_json(const struct unsent *unsent)
{
    json_t *queues = json_object();
    for (size_t i = 0; i < unsent->queue_count; i++)
        json_object_set_new(queues, unsent->queues[i].receiver, queue_json(&unsent->queues[i].queue));
    return json_pack("{s:o, s:o}", "changes", alerts_json(&unsent->changes), "queues", queues);
}

bool unsent_from_json(json_t *json, struct unsent *ret)
{
    const char *receiver;
    const json_t *queue;
    json_object_foreach(json_object_get(json, "queues"), receiver, queue) {
        APPEND(ret->queues, ret->queue_count, (struct receiver_queue){ .receiver = must_strdup(receiver) });
        if (!queue_from_json(queue, &ret->queues[ret->queue_count - 1].queue))
            return false;
    }
    return alerts_from_json(json_object_get(json, "changes"), &ret->changes);
}
