#include "alerts/rules/verdict.h"

const char *const rule_state_names[] = { "inactive", "pending", "firing" };

static const char *const reasons[][2] = {
#define X(name, code, message) { code, message },
    REASONS(X)
#undef X
};

const char *reason_code(enum reason reason)
{
    return reasons[reason][0];
}

const char *reason_message(enum reason reason)
{
    return reasons[reason][1];
}

void verdict_time_condition(struct verdict *verdict, const struct rule *rule, struct reading *reading, bool holds,
                            uint64_t now_ns)
{
    if (holds)
        verdict->since_ns = verdict->since_ns ?: now_ns;
    else if (!reading->is_blind)
        verdict->since_ns = 0;
    reading->is_suspect = verdict->since_ns;
    reading->is_met = holds && now_ns - verdict->since_ns >= rule->for_ns;
}

void verdict_step(struct verdict *verdict, const struct rule *rule, const struct reading *reading, uint64_t step_ns)
{
    verdict->reading = *reading;
    if (verdict->state != RULE_FIRING) {
        if (reading->is_met)
            verdict->state = RULE_FIRING;
        else
            verdict->state = reading->is_suspect ? RULE_PENDING : RULE_INACTIVE;
        verdict->calm_ns = 0;
        return;
    }
    bool is_calm = reading->is_calm && !reading->is_blind;
    verdict->calm_ns = is_calm ? verdict->calm_ns + step_ns : 0;
    if (is_calm && verdict->calm_ns >= rule->resolve_after_ns)
        *verdict = (struct verdict){ .reading = *reading };
}

bool verdict_has_risen(const struct verdict *verdict, enum rule_state before)
{
    if (verdict->state == RULE_FIRING)
        return before != RULE_FIRING;
    return verdict->state == RULE_PENDING && before == RULE_INACTIVE;
}

static enum notice_kind notice_kind_for(enum rule_state before, enum rule_state after)
{
    if (after == RULE_FIRING)
        return NOTICE_STILL_FIRING;
    if (after == RULE_PENDING)
        return NOTICE_STILL_PENDING;
    return before == RULE_FIRING ? NOTICE_RESOLVED : NOTICE_WITHDRAWN;
}

struct notice *verdict_notice(const struct verdict *verdict, enum rule_state before, struct alert_subject subject,
                              uint64_t unix_ns, enum resolution resolution)
{
    if (before == RULE_INACTIVE)
        return NULL;
    struct notice *notice = must_zalloc(sizeof *notice);
    *notice = (struct notice){ .kind = notice_kind_for(before, verdict->state),
                               .subject = subject,
                               .value = verdict->reading.value,
                               .is_complete = !verdict->reading.is_blind,
                               .unix_ns = unix_ns,
                               .resolution = resolution };
    return notice;
}

bool reading_has_value(const struct reading *reading)
{
    return reading->reason != REASON_NOT_JUDGED && reading->reason != REASON_DISABLED &&
           reading->reason != REASON_NOT_MEASURED && reading->reason != REASON_NOT_SAMPLED &&
           reading->reason != REASON_NOT_WATCHED && reading->reason != REASON_NO_LIMIT &&
           reading->reason != REASON_NO_FULL_COLLECTION;
}
