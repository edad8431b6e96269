#include "alerts/rules/judge.h"

#include "alerts/rules/evidence.h"

#define MAX_WAITING_UPDATES 10000 /* a change of state is never dropped */

static void send_notice(struct judge *judge, json_t *notice, bool is_change)
{
    if (!notice)
        return;
    if (!inbox_put(&judge->notices, notice, is_change ? SIZE_MAX : MAX_WAITING_UPDATES))
        json_decref(notice);
    if (judge->on_notice)
        judge->on_notice(judge->context);
}

json_t *notice_of_change(const char *rule, const char *process_id, enum rule_state before,
                         const struct verdict *verdict, uint64_t unix_ns, const char *resolution)
{
    if (before == RULE_INACTIVE)
        return NULL;
    json_t *notice = json_pack("{s:s, s:s?, s:s, s:f, s:b}", "rule", rule, "process_id", process_id, "state",
                               rule_state_names[verdict->state], "current_value", verdict->reading.value, "complete",
                               !verdict->reading.is_blind);
    if (before == RULE_FIRING && verdict->state == RULE_INACTIVE)
        json_object_update_new(notice, json_pack("{s:s, s:o, s:s}", "state", "resolved", "ended", json_time(unix_ns),
                                                 "resolution", resolution));
    return notice;
}

static void withdraw(struct judge *judge, const struct process *process, const char *rule, struct verdict *verdict,
                     uint64_t time_ns, enum reason reason)
{
    enum rule_state before = verdict->state;
    *verdict = (struct verdict){ .reading = verdict->reading };
    verdict->reading.reason = reason;
    send_notice(judge,
                notice_of_change(rule, process->identity.id, before, verdict,
                                 time_ns + process->identity.clock_offset_ns,
                                 reason == REASON_EXITED ? "process_exited" : "rule_disabled"),
                true);
}

static void release_verdicts(void *block)
{
    shared_unref(((struct verdicts *)block)->policy);
}

struct verdicts *verdicts_new(const struct policy *policy)
{
    struct verdicts *verdicts =
        shared_new(sizeof *verdicts + policy->rule_count * sizeof *verdicts->of, release_verdicts);
    verdicts->policy = shared_ref(policy);
    return verdicts;
}

/* Gives the process a copy of its verdicts that no snapshot refers to, under the policy in force. */
static struct verdicts *renew(struct judge *judge, struct process *process, uint64_t time_ns)
{
    AUTO_UNREF const struct policy *policy = shelf_get(&judge->policy);
    AUTO_UNREF const struct verdicts *old = process->verdicts;
    struct verdicts *fresh = verdicts_new(policy);
    process->verdicts = fresh;
    if (!old)
        return fresh;
    memcpy(fresh->leaks, old->leaks, sizeof fresh->leaks);
    for (size_t i = 0; i < old->policy->rule_count; i++) {
        const char *name = old->policy->rules[i].name;
        size_t index = old->policy == policy ? i : policy_find(policy, name);
        struct verdict verdict = old->of[i];
        if (index < policy->rule_count && text_equal(policy->rules[index].name, name))
            fresh->of[index] = verdict;
        else
            withdraw(judge, process, name, &verdict, time_ns, REASON_DISABLED);
    }
    return fresh;
}

static void judge_by(struct judge *judge, const struct moment *moment, const struct rule *rule,
                     struct verdicts *verdicts)
{
    const struct identity *identity = &moment->process->identity;
    struct verdict *verdict = &verdicts->of[rule->index];
    struct leak *leak = &verdicts->leaks[rule->index == ASSEMBLY_LEAK];
    if (!rule->is_enabled) {
        withdraw(judge, moment->process, rule->name, verdict, moment->end_ns, REASON_DISABLED);
        if (rule->kind == RULE_LEAK)
            *leak = (struct leak){ 0 };
        return;
    }
    struct reading reading;
    uint64_t step_ns = take_reading(moment, rule, verdict, leak, &reading);
    if (!step_ns)
        return;
    enum rule_state before = verdict->state;
    verdict_step(verdict, rule, &reading, step_ns);
    send_notice(judge,
                verdict->state > before ? alert_about_process(moment, rule, verdict, leak)
                                        : notice_of_change(rule->name, identity->id, before, verdict,
                                                           moment->end_ns + identity->clock_offset_ns, "calm"),
                verdict->state != before);
}

static void on_bucket_ended(void *context, struct process *process, uint64_t end_ns)
{
    struct verdicts *verdicts = renew(context, process, end_ns);
    struct moment moment = { process, end_ns, history_between(&process->tally.history, end_ns - HISTORY_BUCKET, end_ns),
                             false };
    for (size_t i = 0; i < verdicts->policy->rule_count; i++) {
        const struct rule *rule = policy_rule(verdicts->policy, i, process->identity.name);
        moment.storm_is_firing = verdicts->of[JIT_STORM].state == RULE_FIRING;
        if (rule->kind != RULE_DAEMON)
            judge_by(context, &moment, rule, verdicts);
    }
}

static void on_process_ended(void *context, struct process *process, uint64_t time_ns)
{
    struct verdicts *verdicts = renew(context, process, time_ns);
    for (size_t i = 0; i < verdicts->policy->rule_count; i++)
        withdraw(context, process, verdicts->policy->rules[i].name, &verdicts->of[i], time_ns, REASON_EXITED);
}

static uint64_t warm_up_ns(void *context, const struct process *process)
{
    AUTO_UNREF const struct policy *policy = shelf_get(&((struct judge *)context)->policy);
    return policy_rule(policy, JIT_STORM, process->identity.name)->min_age_ns;
}

void judge_set_policy(struct judge *judge, const struct policy *policy)
{
    shelf_put(&judge->policy, shared_ref(policy));
}

void judge_init(struct judge *judge, const struct policy *policy)
{
    *judge = (struct judge){ .observer = { judge, warm_up_ns, on_bucket_ended, on_process_ended },
                             .policy = SHELF_EMPTY,
                             .notices = INBOX_EMPTY };
    judge_set_policy(judge, policy);
}

void judge_destroy(struct judge *judge)
{
    for (json_t *notice; (notice = inbox_take(&judge->notices));)
        json_decref(notice);
    shelf_put(&judge->policy, NULL);
}
