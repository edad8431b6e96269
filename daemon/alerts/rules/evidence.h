/* Makes the alert for a rule that is pending or firing: its summary, its causes and its advice, as of that moment. The
 * thread that judged the rule calls this, and owns the alert. */
#pragma once

#include "alerts/alert.h"
#include "alerts/rules/readings.h"

struct alert *alert_about_process(const struct moment *moment, const struct rule *rule, const struct verdict *verdict,
                                  const struct leak *leak);

/* About clrwatch itself, on this host. */
struct alert *alert_about_crash_loop(const struct process *latest, const struct rule *rule, uint32_t failures);
struct alert *alert_about_daemon(const struct rule *rule, const struct verdict *verdict, uint64_t unix_ns,
                                 const char *summary);

/* A row of a table of families, in the form that an alert's causes have. */
json_t *family_json(const struct topk_row *family);

const char *reading_unit(const struct reading *reading, const struct rule *rule);
