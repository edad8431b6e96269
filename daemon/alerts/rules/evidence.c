#include "alerts/rules/evidence.h"

#include <limits.h>

#define MAX_CAUSES 5

json_t *family_json(const struct topk_row *family)
{
    return json_pack("{s:s, s:o, s:o, s:o, s:o}", "cause", cause_name(family->tag), "family", json_text(family->name),
                     "methods", json_count(family->sums[SUM_METHODS]), "seconds", json_seconds(family->sums[SUM_NS]),
                     "sample", json_text(family->sample));
}

const char *reading_unit(const struct reading *reading, const struct rule *rule)
{
    return reading->unit ?: rule_unit(rule);
}

json_t *alert_new(const struct rule *rule, const struct verdict *verdict, uint64_t unix_ns, const char *summary)
{
    const struct reading *reading = &verdict->reading;
    /* clang-format off */
    return json_pack("{s:s, s:o, s:s, s:n, s:n, s:n, s:n, s:o, s:n, s:n, s:f, s:f, s:f, s:f, s:s, s:o, s:[], s:o, s:o, s:b, s:b}",
        "rule", rule->name,
        "severity", json_text(rule->severity),
        "state", rule_state_names[verdict->state],
        "process_id", "pid", "name", "host",
        "started", json_time(unix_ns),
        "ended", "resolution",
        "value", reading->value,
        "current_value", reading->value,
        "peak_value", reading->value,
        "threshold", reading->threshold,
        "unit", reading_unit(reading, rule),
        "summary", json_text(summary),
        "causes",
        "advice", json_text(rule->advice),
        "runbook", json_text(rule->runbook),
        "complete", !reading->is_blind,
        "confirmed", true);
    /* clang-format on */
}

void alert_set_own_host(json_t *alert)
{
    char host[HOST_NAME_MAX + 1] = "";
    gethostname(host, sizeof host - 1);
    json_object_set_new(alert, "host", json_text(host));
}

static bool is_evidence_for(const struct rule *rule, const struct topk_row *family)
{
    bool is_assembly = family->tag == CAUSE_XML_SERIALIZER || family->tag == CAUSE_GENERATED_ASSEMBLY;
    return rule->kind != RULE_LEAK || is_assembly == (rule->index == ASSEMBLY_LEAK);
}

/* Names that do not fold, such as random ones, pass through the table one by one. Together they can outweigh every
 * family in it, so they get a row. The lightest row is one of them, and stands for them. */
static void add_the_rest(struct topk *families)
{
    if (!families->others[SUM_METHODS] || !families->count)
        return;
    const struct topk_row *lightest = &families->rows[families->count - 1];
    struct topk_row rest = { .name = must_strdup("*"),
                             .sample = must_strdup(lightest->sample ?: ""),
                             .tag = lightest->tag };
    topk_add_sums(rest.sums, families->others);
    APPEND(families->rows, families->count, rest);
    topk_sort(families, SUM_METHODS);
}

static uint64_t methods_for(const struct rule *rule, const struct topk *families)
{
    uint64_t methods = 0;
    for (size_t i = 0; i < families->count; i++)
        methods += is_evidence_for(rule, &families->rows[i]) ? families->rows[i].sums[SUM_METHODS] : 0;
    return methods;
}

/* Those of the last minute, since start-up may have compiled far more of something else. Those of the whole life if
 * that minute had none, or too few to account for a leak. */
static struct topk families_behind(const struct moment *moment, const struct rule *rule, const struct reading *reading)
{
    const struct families *all = &moment->process->jit.families;
    struct topk families = families_since(all, MAX(1, minus_or_zero(moment->end_ns, MINUTE)));
    add_the_rest(&families);
    double leaked = rule->kind == RULE_LEAK ? reading->value * MINUTE / (double)leak_span_ns(rule, reading) : 0;
    if ((double)methods_for(rule, &families) > leaked / 2)
        return families;
    topk_clear(&families);
    families = families_since(all, 0);
    add_the_rest(&families);
    return families;
}

/* Returns the largest, or NULL. */
static const struct topk_row *add_causes(json_t *causes, const struct topk *families, const struct rule *rule)
{
    const struct topk_row *largest = NULL;
    for (size_t i = 0; i < families->count && json_array_size(causes) < MAX_CAUSES; i++)
        if (is_evidence_for(rule, &families->rows[i])) {
            largest = largest ?: &families->rows[i];
            json_array_append_new(causes, family_json(&families->rows[i]));
        }
    return largest;
}

static const char *commonest_name(const struct topk *table)
{
    const struct topk_row *commonest = NULL;
    for (size_t i = 0; i < table->count; i++)
        if (!commonest || table->rows[i].sums[0] > commonest->sums[0])
            commonest = &table->rows[i];
    return commonest ? commonest->name : "unknown";
}

static char *exception_storm_text(const struct exceptions *exceptions, double rate)
{
    if (exceptions->by_catcher.count)
        return must_format("throws %.0f exceptions a second; the method that has caught most so far is %s", rate,
                           commonest_name(&exceptions->by_catcher));
    return must_format("throws %.0f exceptions a second; its commonest so far is %s", rate,
                       commonest_name(&exceptions->by_type));
}

static struct number_text amount_text(enum figure figure, double value)
{
    enum unit unit = figure_table[figure].unit;
    return unit == UNIT_BYTES || unit == UNIT_LARGEST ? size_format(value) : number_format(value);
}

static char *what_it_does(const struct moment *moment, const struct rule *rule, const struct reading *reading)
{
    double value = reading->value;
    switch (rule->index) {
    case JIT_STORM:
        if (!text_equal(reading->unit, rule->unit))
            return must_format("spends %.0f ms of each second compiling generated code", 1000 * value);
        return must_format("compiles %.0f generated methods a second", value);
    case JIT_CHURN:
        return must_format("keeps compiling generated code, %.1f methods a second", value);
    case DYNAMIC_METHOD_LEAK:
        return must_format("has steadily gained %.0f live dynamic methods", value);
    case ASSEMBLY_LEAK:
        return must_format("has steadily gained %.0f loaded assemblies", value);
    case SLOW_WARMUP:
        return must_format("still spends %.0f ms of each second compiling ordinary methods", 1000 * value);
    case GC_PRESSURE:
        return must_format("is paused by the GC for %.0f %% of the time", 100 * value);
    case LONG_GC_PAUSE:
        return must_format("was paused by the GC for %.3f s", value);
    case EXCEPTION_STORM:
        return exception_storm_text(&moment->process->exceptions, value);
    default:
        return must_format("has %s at %s %s %s, above %s", figure_table[rule->figure].path,
                           amount_text(rule->figure, value).text, rule->is_per_second ? "a second over" : "in",
                           duration_format(rule->window_ns).text, amount_text(rule->figure, reading->threshold).text);
    }
}

json_t *alert_about_process(const struct moment *moment, const struct rule *rule, const struct verdict *verdict,
                            const struct leak *leak)
{
    const struct identity *identity = &moment->process->identity;
    CLEANUP(topk_clear)
    struct topk families =
        rule->kind <= RULE_LEAK ? families_behind(moment, rule, &verdict->reading) : (struct topk){ 0 };
    json_t *causes = json_array();
    const struct topk_row *largest = add_causes(causes, &families, rule);
    bool is_confirmed = rule->kind != RULE_LEAK || leak_is_confirmed(leak);

    AUTO_FREE char *deed = what_it_does(moment, rule, &verdict->reading);
    AUTO_FREE char *cause =
        largest ? must_format(", mostly %s (%s)", largest->name, cause_name(largest->tag)) : must_strdup("");
    AUTO_FREE char *summary =
        must_format("%s (pid %u on %s) %s%s.%s", *identity->name ? identity->name : "A process", identity->pid,
                    identity->host, deed, cause, is_confirmed ? "" : " No full collection has confirmed this yet.");
    json_t *alert = alert_new(rule, verdict, moment->end_ns + identity->clock_offset_ns, summary);
    json_object_update_new(alert, json_pack("{s:s, s:I, s:o, s:o, s:o, s:b}", "process_id", identity->id, "pid",
                                            (json_int_t)identity->pid, "name", json_text(identity->name), "host",
                                            json_text(identity->host), "causes", causes, "confirmed", is_confirmed));
    if (!*rule->advice && rule->kind <= RULE_LEAK)
        json_object_set_new(alert, "advice",
                            json_text(cause_advice(largest                        ? largest->tag
                                                   : rule->index == ASSEMBLY_LEAK ? CAUSE_GENERATED_ASSEMBLY
                                                                                  : CAUSE_OTHER_DYNAMIC)));
    return alert;
}
