#include "alerts/rules/judge.h"

#include "alerts/rules/crash_loops.h"
#include "alerts/rules/evidence.h"
#include "alerts/rules/jit_readings.h"
#include "alerts/rules/short_lives.h"
#include "common/inbox.h"

#define MAX_WAITING_UPDATES 10000        /* a change of state is never dropped */
#define LONGEST_WATCH_BREAK (5 * MINUTE) /* a watch that fails is tried again sooner */

struct judge {
    struct observer observer;
    struct shelf policy;
    struct inbox notices;
    pthread_mutex_t lives_lock; /* the lives of one service end on different workers */
    struct short_lives *short_lives;
    struct crash_loops *crash_loops;
    void (*on_notice)(void *context);
    void *context;
};

static void send_notice(struct judge *judge, struct notice *notice, bool is_change)
{
    if (!notice)
        return;
    if (!inbox_put(&judge->notices, notice, is_change ? SIZE_MAX : MAX_WAITING_UPDATES))
        notice_free(notice);
    if (judge->on_notice)
        judge->on_notice(judge->context);
}

static void withdraw(struct judge *judge, const struct process *process, const char *rule, struct verdict *verdict,
                     uint64_t time_ns, enum reason reason)
{
    enum rule_state before = verdict->state;
    *verdict = (struct verdict){ .reading = verdict->reading };
    verdict->reading.reason = reason;
    enum resolution resolution = reason == REASON_EXITED ? RESOLUTION_PROCESS_EXITED : RESOLUTION_RULE_DISABLED;
    struct notice *notice = verdict_notice(verdict, before, alert_subject_of(rule, process->identity.id),
                                           time_ns + process->identity.clock_offset_ns, resolution);
    send_notice(judge, notice, true);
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
    fresh->floors = old->floors;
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

/* A blind rule keeps its state, which would be for ever once the watch that it needs has been given up. */
static bool has_lost_watch(const struct moment *moment, const struct reading *reading)
{
    uint64_t until_ns = moment->process->coverage.watch.until_ns;
    return reading->reason == REASON_NOT_WATCHED && until_ns && moment->end_ns > until_ns + LONGEST_WATCH_BREAK;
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
        if (rule->kind == RULE_GROWTH)
            verdicts->floors = (struct floors){ 0 };
        return;
    }
    struct reading reading;
    uint64_t step_ns = take_reading(moment, rule, verdict, leak, &reading);
    if (!step_ns)
        return;
    if (has_lost_watch(moment, &reading)) {
        withdraw(judge, moment->process, rule->name, verdict, moment->end_ns, REASON_NOT_WATCHED);
        return;
    }
    enum rule_state before = verdict->state;
    verdict_step(verdict, rule, &reading, step_ns);
    if (verdict_has_risen(verdict, before)) {
        send_notice(judge, notice_of_alert(alert_about_process(moment, rule, verdict, leak)), true);
    } else if (before != RULE_INACTIVE) {
        struct notice *notice = verdict_notice(verdict, before, alert_subject_of(rule->name, identity->id),
                                               moment->end_ns + identity->clock_offset_ns, RESOLUTION_CALM);
        if (verdict->state == RULE_FIRING && reading.reason == REASON_HOLDS)
            notice->alert = alert_about_process(moment, rule, verdict, leak);
        notice->has_abated = reading.reason == REASON_BELOW;
        send_notice(judge, notice, verdict->state != before);
    }
}

static void on_bucket_ended(void *context, struct process *process, uint64_t end_ns)
{
    struct verdicts *verdicts = renew(context, process, end_ns);
    struct moment moment = { process, end_ns, history_between(&process->tally.history, end_ns - HISTORY_BUCKET, end_ns),
                             RULE_INACTIVE, &verdicts->floors };
    for (size_t i = 0; i < verdicts->policy->rule_count; i++) {
        const struct rule *rule = policy_rule_for(verdicts->policy, i, &process->identity);
        moment.storm = verdicts->of[JIT_STORM].state;
        if (rule_is_about_one_process(rule))
            judge_by(context, &moment, rule, verdicts);
    }
}

/* A process that ends before its storm could fire is judged together with its service's other lives. */
static void note_short_life(struct judge *judge, const struct process *process, const struct verdicts *verdicts,
                            uint64_t end_ns)
{
    const struct identity *identity = &process->identity;
    const struct rule *rule = policy_rule_for(verdicts->policy, JIT_STORM, identity);
    bool is_short = identity_age_ns(identity, end_ns) < rule->min_age_ns + rule->window_ns + HISTORY_BUCKET;
    struct verdict verdict = { .state = RULE_FIRING };
    uint64_t since_ns;
    if (!rule->is_enabled || !is_short || !*identity_service(identity) ||
        !find_final_storm(process, rule, end_ns, &since_ns, &verdict.reading))
        return;
    struct moment moment = { .process = process, .end_ns = end_ns };
    AUTO_UNREF struct alert *alert = alert_about_process(&moment, rule, &verdict, NULL);
    pthread_mutex_lock(&judge->lives_lock);
    send_notice(judge, short_lives_add(judge->short_lives, rule, alert, end_ns - since_ns), true);
    pthread_mutex_unlock(&judge->lives_lock);
}

void judge_expire_service_alerts(struct judge *judge, uint64_t unix_ns)
{
    AUTO_UNREF const struct policy *policy = judge_policy(judge);
    pthread_mutex_lock(&judge->lives_lock);
    for (struct notice *notice; (notice = short_lives_expire(judge->short_lives, policy, unix_ns));)
        judge_queue_notice(judge, notice);
    for (struct notice *notice; (notice = crash_loops_expire(judge->crash_loops, policy, unix_ns));)
        judge_queue_notice(judge, notice);
    pthread_mutex_unlock(&judge->lives_lock);
}

void judge_resume_service_alert(struct judge *judge, const struct alert *alert, uint64_t unix_ns)
{
    pthread_mutex_lock(&judge->lives_lock);
    if (text_equal(alert->subject.rule, "CrashLoop"))
        crash_loops_resume(judge->crash_loops, alert, unix_ns);
    else
        short_lives_resume(judge->short_lives, alert, unix_ns);
    pthread_mutex_unlock(&judge->lives_lock);
}

static void on_process_ended(void *context, struct process *process, uint64_t time_ns)
{
    struct verdicts *verdicts = renew(context, process, time_ns);
    bool has_paged = verdicts->of[JIT_STORM].state == RULE_FIRING;
    for (size_t i = 0; i < verdicts->policy->rule_count; i++)
        withdraw(context, process, verdicts->policy->rules[i].name, &verdicts->of[i], time_ns, REASON_EXITED);
    if (!has_paged)
        note_short_life(context, process, verdicts, time_ns);
}

static void on_exit_settled(void *context, const struct process *process, uint64_t alive_ns)
{
    struct judge *judge = context;
    AUTO_UNREF const struct policy *policy = judge_policy(judge);
    pthread_mutex_lock(&judge->lives_lock);
    send_notice(judge, crash_loops_add(judge->crash_loops, policy, process, alive_ns), true);
    pthread_mutex_unlock(&judge->lives_lock);
}

static uint64_t warm_up_ns(void *context, const struct process *process)
{
    AUTO_UNREF const struct policy *policy = judge_policy(context);
    return policy_rule_for(policy, JIT_STORM, &process->identity)->min_age_ns;
}

void judge_set_policy(struct judge *judge, const struct policy *policy)
{
    shelf_put(&judge->policy, shared_ref(policy));
}

const struct policy *judge_policy(struct judge *judge)
{
    return shelf_get(&judge->policy);
}

const struct observer *judge_observer(const struct judge *judge)
{
    return &judge->observer;
}

void judge_queue_notice(struct judge *judge, struct notice *taken)
{
    inbox_put(&judge->notices, taken, SIZE_MAX);
}

struct notice *judge_take_notice(struct judge *judge)
{
    return inbox_take(&judge->notices);
}

struct judge *judge_new(const struct policy *policy, void (*on_notice)(void *context), void *context)
{
    struct judge *judge = must_zalloc(sizeof *judge);
    *judge = (struct judge){ .observer = { judge, warm_up_ns, on_bucket_ended, on_process_ended, on_exit_settled },
                             .policy = SHELF_EMPTY,
                             .notices = INBOX_EMPTY,
                             .lives_lock = PTHREAD_MUTEX_INITIALIZER,
                             .short_lives = short_lives_new(),
                             .crash_loops = crash_loops_new(),
                             .on_notice = on_notice,
                             .context = context };
    judge_set_policy(judge, policy);
    return judge;
}

void judge_free(struct judge *judge)
{
    for (struct notice *notice; (notice = inbox_take(&judge->notices));)
        notice_free(notice);
    short_lives_free(judge->short_lives);
    crash_loops_free(judge->crash_loops);
    shelf_put(&judge->policy, NULL);
    free(judge);
}
