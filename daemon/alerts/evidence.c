#include "alerts/evidence.h"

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
    static const char *const units[][2] = {
        [UNIT_COUNT] = { "count", "per_second" },
        [UNIT_BYTES] = { "bytes", "bytes_per_second" },
        [UNIT_LARGEST] = { "bytes", "bytes_per_second" },
        [UNIT_TIME] = { "seconds", "seconds_per_second" },
        [UNIT_LONGEST] = { "seconds", "seconds_per_second" },
    };
    return reading->unit ?: rule->unit ?: units[figure_table[rule->figure].unit][rule->is_per_second];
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

/* Those of the last minute, or of the whole life if that minute had none. Returns the largest, or NULL. */
static const struct topk_row *add_causes(json_t *causes, struct topk *families, const struct moment *moment,
                                         const struct rule *rule)
{
    const uint64_t times_ns[] = { MAX(1, minus_or_zero(moment->end_ns, MINUTE)), 0 };
    const struct topk_row *largest = NULL;
    for (size_t i = rule->kind == RULE_LEAK; i < COUNT_OF(times_ns) && !largest; i++) {
        topk_clear(families);
        *families = families_since(&moment->process->jit.families, times_ns[i]);
        for (size_t j = 0; j < families->count && json_array_size(causes) < MAX_CAUSES; j++)
            if (is_evidence_for(rule, &families->rows[j])) {
                largest = largest ?: &families->rows[j];
                json_array_append_new(causes, family_json(&families->rows[j]));
            }
    }
    return largest;
}

static const char *commonest_exception(const struct process *process)
{
    const struct topk_row *commonest = NULL;
    for (size_t i = 0; i < process->exceptions.count; i++)
        if (!commonest || process->exceptions.rows[i].sums[0] > commonest->sums[0])
            commonest = &process->exceptions.rows[i];
    return commonest ? commonest->name : "unknown";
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
        return must_format("throws %.0f exceptions a second; its commonest so far is %s", value,
                           commonest_exception(moment->process));
    default:
        return must_format("has %s at %g %s %s, above %g", figure_table[rule->figure].path, value,
                           rule->is_per_second ? "a second over" : "in", duration_format(rule->window_ns).text,
                           reading->threshold);
    }
}

json_t *alert_about_process(const struct moment *moment, const struct rule *rule, const struct verdict *verdict,
                            const struct leak *leak)
{
    const struct identity *identity = &moment->process->identity;
    CLEANUP(topk_clear) struct topk families = { 0 };
    json_t *causes = json_array();
    const struct topk_row *largest = rule->kind <= RULE_LEAK ? add_causes(causes, &families, moment, rule) : NULL;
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
