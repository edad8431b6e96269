#include "alerts/rules/service_alert.h"

struct notice *service_alert_fire(struct service_alert *standing, struct alert *taken)
{
    struct notice *notice = notice_of_alert(taken);
    if (standing->is_firing) {
        notice->kind = NOTICE_STILL_FIRING;
        notice->subject = standing->subject;
        notice->value = taken->value;
        notice->is_complete = taken->is_complete;
    }
    *standing = (struct service_alert){ .is_firing = true, .subject = notice->subject };
    return notice;
}

struct notice *service_alert_end(const struct service_alert *standing, uint64_t unix_ns, bool is_rule_enabled)
{
    if (!standing->is_firing)
        return NULL;
    struct notice *notice = must_zalloc(sizeof *notice);
    *notice = (struct notice){ .kind = NOTICE_RESOLVED,
                               .subject = standing->subject,
                               .is_complete = true,
                               .unix_ns = unix_ns,
                               .resolution = is_rule_enabled ? RESOLUTION_CALM : RESOLUTION_RULE_DISABLED };
    return notice;
}
