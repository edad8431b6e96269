/* All the ways in which an alert leaves the daemon. Belongs to the main thread.
 *
 * Where checkpoints are kept, the log and the webhooks hear of a change only once a checkpoint holds it, together with
 * the fact that they are still to hear of it. A run that follows a crash then neither finds the change anew nor forgets
 * it. Alertmanager need not wait, because it knows a repeat by its labels.
 */
#pragma once

#include "alerts/notify/notifier.h"

struct notifiers {
    struct notifier_context shared;
    struct notifier **items;
    size_t count;
    bool logs;
    bool is_held; /* while a backlog is read, in which an alert may turn out to be long over */

    bool awaits_checkpoints;
    json_t *unsaved;        /* copies of the alerts that wait for a checkpoint, oldest first */
    size_t being_saved;     /* how many at the front are in the checkpoint that is being written */
    uint64_t rest_since_ns; /* when the first after those came */
    ev_timer waited_too_long;
};

/* They start held. */
void notifiers_init(struct notifiers *notifiers, struct ev_loop *loop, const struct alert_list *list);
void notifiers_destroy(struct notifiers *notifiers);

/* Takes the targets' addresses. One that keeps its name keeps its queue and counters. */
void notifiers_configure(struct notifiers *notifiers, const struct settings *settings, struct targets *targets);

/* Only the end of an alert whose start was told is told. */
void notifiers_tell(struct notifiers *notifiers, json_t *alert);

/* Tells what has fired meanwhile and is firing still. */
void notifiers_release(struct notifiers *notifiers);

/* From now on, changes wait for checkpoints. Sends what an earlier run left unsent, which may be NULL. */
void notifiers_resume(struct notifiers *notifiers, const char *state_folder, const json_t *unsent);

/* A checkpoint begins, and is to hold the result, a deep copy. It ends, whether or not it was written. */
json_t *notifiers_begin_checkpoint(struct notifiers *notifiers);
void notifiers_end_checkpoint(struct notifiers *notifiers);

/* Runs the loop for a few seconds at most, until each receiver has taken what is queued or has failed to. */
void notifiers_flush(struct notifiers *notifiers);

/* For an exit: says what is still queued, and whether it is kept. */
void notifiers_log_unsent(const struct notifiers *notifiers);
