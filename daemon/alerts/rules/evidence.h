/* An alert as the API shows it. The evidence is gathered once, when it becomes pending or fires. */
#pragma once

#include "alerts/rules/readings.h"
#include "common/json.h"

/* The fields that every alert has, about nobody in particular. */
json_t *alert_new(const struct rule *rule, const struct verdict *verdict, uint64_t unix_ns, const char *summary);

json_t *alert_about_process(const struct moment *moment, const struct rule *rule, const struct verdict *verdict,
                            const struct leak *leak);

void alert_set_own_host(json_t *alert);

/* A row of a table of families. */
json_t *family_json(const struct topk_row *family);

const char *reading_unit(const struct reading *reading, const struct rule *rule);
