/* Judges every process by the rules, on the workers' threads, and sends word of each change to the main thread.
 *
 * Such a notice is a JSON object with `rule`, `process_id` and `state`. It is the whole alert if that has just become
 * pending or firing; otherwise it holds only what has changed.
 */
#pragma once

#include "alerts/rules/readings.h"
#include "common/inbox.h"
#include "common/json.h"
#include "common/shared.h"

/* Where the rules stand for one process. A shared block, replaced at each bucket. */
struct verdicts {
    const struct policy *policy; /* owned */
    struct leak leaks[2];
    struct verdict of[]; /* one for each rule of the policy */
};

struct judge {
    struct observer observer;
    struct shelf policy;
    struct inbox notices;
    void (*on_notice)(void *context); /* on a worker's thread; may be NULL */
    void *context;
};

void judge_init(struct judge *judge, const struct policy *policy);
void judge_destroy(struct judge *judge); /* after the workers have stopped */

/* From any thread. A rule keeps its state if its name stays. */
void judge_set_policy(struct judge *judge, const struct policy *policy);

struct verdicts *verdicts_new(const struct policy *policy);

/* The notice for a verdict that was in the state `before`, unless that is a whole alert or there is nothing to say. */
json_t *notice_of_change(const char *rule, const char *process_id, enum rule_state before,
                         const struct verdict *verdict, uint64_t unix_ns, const char *resolution);
