/* An alert in the form that each kind of receiver expects. These functions keep no state, and the caller owns each
 * result. `labels` holds the operator's NAME=VALUE on each line. */
#pragma once

#include "alerts/alert.h"

/* An element of the array for POST /api/v2/alerts. A firing one lasts until `expires_unix_ns`. */
json_t *alertmanager_message(const struct alert *alert, const char *labels, uint64_t now_unix_ns,
                             uint64_t expires_unix_ns);

json_t *webhook_message(const struct alert *alert, const char *labels);

/* One of the operator's labels that every alert has already, or NULL. */
const char *label_that_clashes(const char *labels);

/* Names this change of this alert, the same in every run. The caller frees it. */
char *notification_key(const struct alert *alert);

/* One line for people. The caller frees it. */
char *alert_line(const struct alert *alert);
