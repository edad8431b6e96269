/* The one alert that a rule about the successive lives of a service holds. It is named after the process that raised
 * it, and later lives renew it. It is a plain value of its rule's table, and a zeroed struct is not firing. */
#pragma once

#include "alerts/notice.h"

struct service_alert {
    bool is_firing;
    struct alert_subject subject; /* if it fires */
};

/* Returns the notice that raises the alert, or renews it if it fires already. */
struct notice *service_alert_fire(struct service_alert *standing, struct alert *taken);

/* Returns the notice that resolves the alert, or NULL if it does not fire. */
struct notice *service_alert_end(const struct service_alert *standing, uint64_t unix_ns, bool is_rule_enabled);
