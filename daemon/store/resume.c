#include "store/resume.h"

#include "common/log.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/file.h>
#include <sys/stat.h>

static void set_aside(const char *path, const char *why)
{
    AUTO_FREE char *aside = must_format("%s.damaged", path);
    bool is_moved = rename(path, aside) == 0;
    log_warning("cannot use the checkpoint %s: %s. %s%s; starting from what the relay holds", path, why,
                is_moved ? "It is now " : "It cannot be set aside", is_moved ? aside : "");
}

bool resume_load(const char *folder, const struct policy *policy, struct checkpoint *ret, int *ret_lock,
                 struct error *error)
{
    if ((mkdir(folder, 0700) < 0 && errno != EEXIST) || access(folder, W_OK) < 0 ||
        (*ret_lock = open(folder, O_DIRECTORY | O_CLOEXEC)) < 0)
        return fail(error, "cannot use the state folder %s: %m", folder);
    if (flock(*ret_lock, LOCK_EX | LOCK_NB) < 0)
        return fail(error, "another clrwatch uses the state folder %s", folder);

    struct error damage;
    AUTO_FREE char *path = must_format("%s/" CHECKPOINT_FILE, folder);
    if (access(path, F_OK) < 0)
        return true;
    if (checkpoint_read(path, policy, ret, &damage)) {
        log_info("going on from the checkpoint of %s ago; processes: %zu",
                 duration_format(roundup(ret->stats.downtime_ns, SECOND)).text, ret->stats.process_count);
    } else {
        checkpoint_clear(ret);
        set_aside(path, damage.text);
    }
    return true;
}

/* NULL if the rule or the process is gone. */
static struct verdict *verdict_for(const struct alert *alert, struct checkpoint *checkpoint,
                                   const struct policy *policy, struct self_watch *self_watch)
{
    size_t index = policy_find(policy, alert->subject.rule);
    if (index == policy->rule_count || !text_equal(policy->rules[index].name, alert->subject.rule))
        return NULL;
    if (policy->rules[index].kind == RULE_DAEMON)
        return &self_watch->of[index];
    for (size_t i = 0; i < checkpoint->stats.process_count; i++) {
        const struct saved_process *process = checkpoint->stats.processes[i];
        if (text_equal(process->summary.identity.id, alert->subject.process_id) && !process->tracking.has_exited)
            return &((struct verdicts *)process->verdicts)->of[index];
    }
    return NULL;
}

static struct notice *ending_of(const struct alert *alert, enum rule_state state, const struct policy *policy)
{
    bool has_rule = policy_find(policy, alert->subject.rule) < policy->rule_count;
    return verdict_notice(&(struct verdict){ .state = RULE_INACTIVE }, state, alert->subject, clock_ns(CLOCK_REALTIME),
                          has_rule ? RESOLUTION_PROCESS_EXITED : RESOLUTION_RULE_DISABLED);
}

void resume_alerts(struct checkpoint *checkpoint, struct judge *judge, struct alert_list *list,
                   struct self_watch *self_watch)
{
    if (checkpoint->position) { /* old loss is no news */
        const struct ingest_counters *counters = &checkpoint->position->counters;
        self_watch->discarded_before = counters->events_discarded;
        self_watch->lost_before = counters->packets_lost;
        self_watch->lost_in_all = counters->events_discarded + counters->packets_lost;
    }
    AUTO_UNREF const struct policy *policy = judge_policy(judge);
    for (size_t i = 0; i < checkpoint->alerts.count; i++) {
        const struct alert *alert = checkpoint->alerts.items[i];
        alert_list_restore(list, shared_ref(alert));
        if (alert->state == ALERT_RESOLVED)
            continue;
        if (alert->lives) {
            judge_resume_service_alert(judge, alert, clock_ns(CLOCK_REALTIME));
            continue;
        }
        enum rule_state state = alert->state == ALERT_FIRING ? RULE_FIRING : RULE_PENDING;
        struct verdict *verdict = verdict_for(alert, checkpoint, policy, self_watch);
        if (verdict)
            verdict->state = state;
        else
            judge_queue_notice(judge, ending_of(alert, state, policy));
    }
}
