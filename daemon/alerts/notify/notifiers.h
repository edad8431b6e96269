/* All the ways in which an alert leaves the daemon: the log, Alertmanager and webhooks. It owns a notifier for each
 * target, and decides when they hear of a change. Only the main thread calls it.
 *
 * Where checkpoints are kept, the log and the webhooks hear of a change only once a checkpoint holds it, together with
 * the fact that they are still to hear of it. A run that follows a crash then neither finds the change anew nor forgets
 * it. Alertmanager need not wait, because it knows a repeat by its labels.
 */
#pragma once

#include "alerts/notify/notifier.h"

struct notifiers;

/* They start held. The list is borrowed. */
struct notifiers *notifiers_new(struct ev_loop *loop, const struct alert_list *list);
void notifiers_free(struct notifiers *notifiers);

size_t notifiers_count(const struct notifiers *notifiers);
struct notifier_status notifiers_status(const struct notifiers *notifiers, size_t index);

/* Takes the targets' addresses. One that keeps its name keeps its queue and counters. */
void notifiers_configure(struct notifiers *notifiers, const struct settings *settings, struct targets *targets);

/* Only the end of an alert whose start was told is told. */
void notifiers_tell(struct notifiers *notifiers, struct alert *alert);

/* While they are held, nobody hears that an alert fires. In a backlog it may turn out to be long over. */
void notifiers_hold(struct notifiers *notifiers);
bool notifiers_are_held(const struct notifiers *notifiers);

/* Tells what has fired meanwhile and is firing still. */
void notifiers_release(struct notifiers *notifiers);

/* From now on, changes wait for checkpoints. Sends what an earlier run left unsent. */
void notifiers_resume(struct notifiers *notifiers, const char *state_folder, const struct unsent *unsent);

/* A checkpoint begins, and is to hold the result, which the caller clears. It ends, whether or not it was written. */
struct unsent notifiers_begin_checkpoint(struct notifiers *notifiers);
void notifiers_end_checkpoint(struct notifiers *notifiers);

/* Runs the loop for a few seconds at most, until each receiver has taken what is queued or has failed to. */
void notifiers_flush(struct notifiers *notifiers);

/* For an exit: says what is still queued, and whether it is kept. */
void notifiers_log_unsent(const struct notifiers *notifiers);
