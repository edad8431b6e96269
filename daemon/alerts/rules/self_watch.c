#include "alerts/rules/self_watch.h"

#include "alerts/rules/evidence.h"

#include <inttypes.h>

static void step(struct self_watch *watch, const struct rule *rule, const struct self_facts *facts,
                 struct reading *reading, bool holds, const char *summary, struct alert_list *list)
{
    struct verdict *verdict = &watch->of[rule->index];
    enum rule_state before = verdict->state;
    reading->unit = rule->unit;
    reading->is_calm = !holds;
    if (rule->is_enabled) {
        reading->reason = holds ? REASON_HOLDS : REASON_BELOW;
        verdict_time_condition(verdict, rule, reading, holds, facts->now_ns);
        verdict_step(verdict, rule, reading, watch->checked_ns ? facts->now_ns - watch->checked_ns : 0);
    } else {
        reading->reason = REASON_DISABLED;
        *verdict = (struct verdict){ .reading = *reading };
    }

    if (verdict_has_risen(verdict, before)) {
        alert_list_take(list, notice_of_alert(alert_about_daemon(rule, verdict, facts->unix_ns, summary)));
    } else if (before != RULE_INACTIVE) {
        enum resolution resolution = rule->is_enabled ? RESOLUTION_CALM : RESOLUTION_RULE_DISABLED;
        alert_list_take(list,
                        verdict_notice(verdict, before, alert_subject_of(rule->name, ""), facts->unix_ns, resolution));
    }
}

static void check_loss(struct self_watch *watch, const struct rule *rule, const struct self_facts *facts,
                       struct alert_list *list)
{
    const struct ingest_counters *counters = facts->counters;
    uint64_t discarded = minus_or_zero(counters->events_discarded, watch->discarded_before);
    uint64_t lost = minus_or_zero(counters->packets_lost, watch->lost_before);
    AUTO_FREE char *summary = must_format("LTTng discarded %" PRIu64 " events and lost %" PRIu64
                                          " packets, so the figures of that time are lower bounds.",
                                          discarded, lost);
    uint64_t in_all = counters->events_discarded + counters->packets_lost;
    struct reading reading = { .value = (double)(discarded + lost), .is_blind = *facts->problem };
    step(watch, rule, facts, &reading, in_all > watch->lost_in_all, summary, list);
    watch->lost_in_all = in_all;
    if (watch->of[EVENTS_LOST].state == RULE_INACTIVE) {
        watch->discarded_before = counters->events_discarded;
        watch->lost_before = counters->packets_lost;
    }
}

static void check_feed(struct self_watch *watch, const struct rule *rule, const struct self_facts *facts,
                       struct alert_list *list)
{
    uint64_t since_ns = watch->of[FEED_DOWN].since_ns;
    AUTO_FREE char *summary = must_format("clrwatch is blind or lagging: %s.", facts->problem);
    struct reading reading = { .value = *facts->problem && since_ns ? to_seconds(facts->now_ns - since_ns) : 0,
                               .threshold = to_seconds(rule->for_ns) };
    step(watch, rule, facts, &reading, *facts->problem, summary, list);
}

void self_watch_check(struct self_watch *watch, const struct policy *policy, const struct self_facts *facts,
                      struct alert_list *list)
{
    check_loss(watch, &policy->rules[EVENTS_LOST], facts, list);
    check_feed(watch, &policy->rules[FEED_DOWN], facts, list);
    watch->checked_ns = facts->now_ns;
}
