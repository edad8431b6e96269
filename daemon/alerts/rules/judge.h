/* Judges every process by the rules at the end of each bucket, and queues a notice of each finding for the list of
 * alerts. The workers call it through its observer, and each keeps the verdicts of its own processes. The judge itself
 * holds the policy, the queue and the short lives, each under a lock, so any thread may call it. */
#pragma once

#include "alerts/rules/readings.h"
#include "common/shared.h"

/* Where the rules stand for one process. A shared block, replaced at each bucket. */
struct verdicts {
    const struct policy *policy; /* owned */
    struct leak leaks[2];
    struct floors floors;
    struct verdict of[]; /* one for each rule of the policy */
};

/* All inactive. */
struct verdicts *verdicts_new(const struct policy *policy);

struct judge;

/* `on_notice` is called on a worker's thread when there is a notice to take. It may be NULL. */
struct judge *judge_new(const struct policy *policy, void (*on_notice)(void *context), void *context);
void judge_free(struct judge *judge); /* after the workers have stopped */

/* For the workers. It lives as long as the judge. */
const struct observer *judge_observer(const struct judge *judge);

/* A rule keeps its state if its name stays. */
void judge_set_policy(struct judge *judge, const struct policy *policy);
const struct policy *judge_policy(struct judge *judge); /* a new reference */

/* Resolves the alerts about short lives and crash loops that have stopped coming. Call it only while all events up to
 * then are read. */
void judge_expire_service_alerts(struct judge *judge, uint64_t unix_ns);

/* Goes on with such an alert of an earlier run. */
void judge_resume_service_alert(struct judge *judge, const struct alert *alert, uint64_t unix_ns);

/* Queues a notice that comes from no worker, without calling `on_notice`. */
void judge_queue_notice(struct judge *judge, struct notice *taken);

/* The oldest, which the caller then owns; or NULL. */
struct notice *judge_take_notice(struct judge *judge);
