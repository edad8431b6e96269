/* The notifications that have not reached their receivers yet, as a checkpoint keeps them. The main thread makes a
 * `struct unsent` of copies, so the checkpoint's thread can own it. Zeroed structs are empty. */
#pragma once

#include "alerts/alert.h"

/* Owns both. */
struct notification {
    struct alert *alert;
    json_t *body; /* for a webhook, fixed when it is queued so that each attempt is alike; NULL for Alertmanager */
};

/* Oldest first. */
struct notification_queue {
    struct notification *items;
    size_t count;
};

void notification_queue_append(struct notification_queue *queue, struct notification taken);
void notification_queue_remove(struct notification_queue *queue, size_t index);
struct notification_queue notification_queue_copy(const struct notification_queue *queue);
void notification_queue_clear(struct notification_queue *queue);

struct receiver_queue {
    char *receiver; /* owned; its kind and its name */
    struct notification_queue queue;
};

struct unsent {
    struct alerts changes; /* that neither the log nor any webhook's queue has got yet */
    struct receiver_queue *queues;
    size_t queue_count;
};

void unsent_clear(struct unsent *unsent);

json_t *unsent_json(const struct unsent *unsent);

/* The JSON may be NULL. False if an alert in it cannot be read. Clear the struct whatever the result. */
bool unsent_from_json(json_t *json, struct unsent *ret);
