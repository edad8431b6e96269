#include "alerts/rules/evidence.h"

#include "alerts/alert_json.h"

#include <assert.h>
#include <limits.h>

json_t *family_json(const struct topk_row *family)
{
    return alert_cause_json(&(struct alert_cause){ .cause = family->tag,
                                                   .family = family->name,
                                                   .sample = family->sample,
                                                   .methods = family->sums[SUM_METHODS],
                                                   .jit_ns = family->sums[SUM_NS] });
}

const char *reading_unit(const struct reading *reading, const struct rule *rule)
{
    return reading->unit ?: rule_unit(rule);
}

static struct alert *alert_of_verdict(const struct rule *rule, const char *process_id, const struct verdict *verdict,
                                      uint64_t unix_ns)
{
    const struct reading *reading = &verdict->reading;
    struct alert *alert = alert_new();
    alert->subject = alert_subject_of(rule->name, process_id);
    alert->state = verdict->state == RULE_FIRING ? ALERT_FIRING : ALERT_PENDING;
    alert->started_unix_ns = unix_ns;
    alert->value = alert->current_value = alert->peak_value = reading->value;
    alert->threshold = reading->threshold;
    alert->is_complete = !reading->is_blind;
    alert->is_confirmed = true;
    alert_set_text(&alert->severity, rule->severity);
    alert_set_text(&alert->unit, reading_unit(reading, rule));
    alert_set_text(&alert->advice, rule->advice);
    alert_set_text(&alert->runbook, rule->runbook);
    return alert;
}

struct alert *alert_about_daemon(const struct rule *rule, const struct verdict *verdict, uint64_t unix_ns,
                                 const char *summary)
{
    char host[HOST_NAME_MAX + 1] = "";
    gethostname(host, sizeof host - 1);
    struct alert *alert = alert_of_verdict(rule, "", verdict, unix_ns);
    alert_set_text(&alert->host, host);
    alert_set_text(&alert->summary, summary);
    return alert;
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

/* Adds the families of methods behind the reading, and the advice for the largest unless the rule has its own. */
static void add_causes(struct alert *alert, const struct moment *moment, const struct rule *rule,
                       const struct reading *reading)
{
    CLEANUP(topk_clear) struct topk families = families_behind(moment, rule, reading);
    for (size_t i = 0; i < families.count && alert->cause_count < MAX_ALERT_CAUSES; i++) {
        const struct topk_row *row = &families.rows[i];
        if (is_evidence_for(rule, row))
            alert_add_cause(alert, row->tag, row->name, row->sample, row->sums[SUM_METHODS], row->sums[SUM_NS]);
    }
    enum cause likeliest = rule->index == ASSEMBLY_LEAK ? CAUSE_GENERATED_ASSEMBLY : CAUSE_OTHER_DYNAMIC;
    if (!*rule->advice)
        alert_set_text(&alert->advice, cause_advice(alert->cause_count ? alert->causes[0].cause : likeliest));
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
    return unit == UNIT_BYTES ? size_format(value) : number_format(value);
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

static char *summary_of(const struct alert *alert, const char *behaviour)
{
    const struct alert_cause *largest = alert->cause_count ? &alert->causes[0] : NULL;
    AUTO_FREE char *cause =
        largest ? must_format(", mostly %s (%s)", largest->family, cause_name(largest->cause)) : must_strdup("");
    return must_format("%s (pid %u on %s) %s%s.%s", *alert->name ? alert->name : "A process", alert->pid, alert->host,
                       behaviour, cause, alert->is_confirmed ? "" : " No full collection has confirmed this yet.");
}

struct alert *alert_about_process(const struct moment *moment, const struct rule *rule, const struct verdict *verdict,
                                  const struct leak *leak)
{
    const struct identity *identity = &moment->process->identity;
    static_assert(sizeof identity->id == PROCESS_ID_SIZE, "an alert's subject holds a whole process id");
    struct alert *alert = alert_of_verdict(rule, identity->id, verdict, moment->end_ns + identity->clock_offset_ns);
    alert->pid = identity->pid;
    alert->is_confirmed = rule->kind != RULE_LEAK || leak_is_confirmed(leak);
    alert_set_text(&alert->name, identity->name);
    alert_set_text(&alert->host, identity->host);
    if (rule_is_about_generated_code(rule))
        add_causes(alert, moment, rule, &verdict->reading);

    AUTO_FREE char *behaviour = what_it_does(moment, rule, &verdict->reading);
    AUTO_FREE char *summary = summary_of(alert, behaviour);
    alert_set_text(&alert->summary, summary);
    return alert;
}
