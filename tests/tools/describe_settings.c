/* Prints the tables of settings and the built-in rules as JSON, for tests/support/reference.py. */
#include "alerts/rules/policy.h"
#include "common/clock.h"
#include "common/json.h"
#include "common/shared.h"
#include "config/value.h"

static json_t *table_json(const struct setting *table)
{
    json_t *rows = json_array();
    for (const struct setting *setting = table; setting->key; setting++)
        json_array_append_new(rows,
                              json_pack("{s:s, s:s, s:s?, s:s?, s:s?, s:s}", "sections", setting->section, "key",
                                        setting->key, "flag", setting->flag, "value", setting_placeholder(setting),
                                        "default", setting->fallback, "help", setting->help));
    return rows;
}

static json_t *as_typed(const struct setting *setting, const void *field)
{
    if (setting->type == &type_duration)
        return json_string(duration_format(*(const uint64_t *)field).text);
    if (setting->type == &type_real)
        return json_sprintf("%g", *(const double *)field);
    if (setting->type == &type_switch)
        return json_string(*(const bool *)field ? "yes" : "no");
    return json_string(field);
}

static json_t *rule_json(const struct rule *rule)
{
    json_t *values = json_object();
    for (const struct setting *setting = rule_setting_table; setting->key; setting++)
        if (setting_is_in(setting, rule_section(rule)))
            json_object_set_new(values, setting->key, as_typed(setting, (const char *)rule + setting->offset));
    return json_pack("{s:s, s:s, s:s, s:s, s:o}", "name", rule->name, "kind", rule_section(rule), "unit", rule->unit,
                     "description", rule->description, "values", values);
}

int main(void)
{
    struct error error;
    AUTO_UNREF const struct policy *policy = policy_new(&(struct ini){ 0 }, &error);
    json_t *rules = json_array();
    for (size_t i = 0; i < policy->rule_count; i++)
        json_array_append_new(rules, rule_json(&policy->rules[i]));
    json_auto_t *all =
        json_pack("{s:o, s:o, s:o, s:o}", "settings", table_json(setting_table), "target_settings",
                  table_json(target_setting_table), "rule_settings", table_json(rule_setting_table), "rules", rules);
    return json_dumpf(all, stdout, 0) < 0;
}
