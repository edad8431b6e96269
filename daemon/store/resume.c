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
static struct verdict *verdict_for(const json_t *alert, struct checkpoint *checkpoint, const struct policy *policy,
                                   struct self_watch *self_watch)
{
    size_t index = policy_find(policy, alert_text(alert, "rule"));
    if (index == policy->rule_count || !text_equal(policy->rules[index].name, alert_text(alert, "rule")))
        return NULL;
    if (policy->rules[index].kind == RULE_DAEMON)
        return &self_watch->of[index];
    for (size_t i = 0; i < checkpoint->stats.process_count; i++) {
        const struct saved_process *process = checkpoint->stats.processes[i];
        if (text_equal(process->summary.identity.id, alert_text(alert, "process_id")) && !process->tracking.has_exited)
            return &((struct verdicts *)process->verdicts)->of[index];
    }
    return NULL;
}

json_t *resume_alerts(struct checkpoint *checkpoint, const struct policy *policy, struct alert_list *list,
                      struct self_watch *self_watch)
{
    json_t *endings = json_array(), *alert;
    size_t index;
    json_array_foreach(checkpoint->alerts, index, alert) {
        if (alert_is(alert, "resolved")) {
            json_array_append(list->resolved, alert);
            continue;
        }
        enum rule_state state = alert_is(alert, "firing") ? RULE_FIRING : RULE_PENDING;
        struct verdict *verdict = verdict_for(alert, checkpoint, policy, self_watch);
        AUTO_FREE char *subject = must_format("%s/%s", alert_text(alert, "rule"), alert_text(alert, "process_id"));
        json_object_set(list->current, subject, alert);
        if (verdict)
            verdict->state = state;
        else
            json_array_append_new(
                endings, notice_of_change(
                             alert_text(alert, "rule"), json_string_value(json_object_get(alert, "process_id")), state,
                             &(struct verdict){ 0 }, clock_ns(CLOCK_REALTIME),
                             policy_find(policy, alert_text(alert, "rule")) < policy->rule_count ? "process_exited"
                                                                                                 : "rule_disabled"));
    }
    if (checkpoint->position) { /* old loss is no news */
        const struct ingest_counters *counters = &checkpoint->position->counters;
        self_watch->discarded_before = counters->events_discarded;
        self_watch->lost_before = counters->packets_lost;
        self_watch->lost_in_all = counters->events_discarded + counters->packets_lost;
    }
    return endings;
}
