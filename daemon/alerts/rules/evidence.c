#include "alerts/rules/evidence.h"

#include "alerts/alert_json.h"
#include "alerts/rules/jit_evidence.h"
#include "alerts/rules/jit_readings.h"
#include "alerts/rules/memory_readings.h"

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
    const struct figures *totals = &moment->process->tally.history.totals;
    double value = reading->value;
    switch (rule->index) {
    case JIT_STORM:
        if (text_equal(reading->unit, JIT_TIME_UNIT))
            return must_format("spends %.0f ms of each second compiling generated code", 1000 * value);
        return must_format("compiles %.0f generated methods a second", value);
    case ENDLESS_JIT:
        return must_format("keeps compiling new methods, %.1f a second, with no sign of an end", value);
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
    case MEMORY_NEAR_LIMIT:
        return memory_room_text(memory_room_of(totals));
    case HEAP_GROWTH:
        return growth_text(growth_at(moment, rule), totals);
    case CPU_THROTTLED:
        return must_format("uses up its cgroup's quota of %.2f CPUs in %.0f %% of the scheduler's periods",
                           figure_value(totals, FIGURE_CPU_LIMIT), 100 * MIN(value, 1));
    case POOL_STARVATION:
        return must_format(
            "has work waiting for its thread pool, which has to grow %.0f times a minute and has %.0f workers",
            60 * value, figure_value(totals, FIGURE_POOL_WORKERS));
    case LOCK_CONTENTION:
        return must_format("has %.1f threads waiting for locks, on average", value);
    default:
        return must_format("has %s at %s %s %s, above %s", figure_table[rule->figure].path,
                           amount_text(rule->figure, value).text, rule->is_per_second ? "a second over" : "in",
                           duration_format(rule->window_ns).text, amount_text(rule->figure, reading->threshold).text);
    }
}

static void name_process(struct alert *alert, const struct identity *identity)
{
    alert->pid = identity->pid;
    alert_set_text(&alert->name, identity->name);
    alert_set_text(&alert->service, identity_service(identity));
    alert_set_text(&alert->version, identity->version);
    alert_set_text(&alert->host, identity->host);
}

/* So that a command in the advice can be pasted. */
static void name_pid_in_advice(struct alert *alert, const struct identity *identity)
{
    const char *command = strstr(alert->advice, "`clrwatch "), *word = command ? strstr(command, " PID") : NULL;
    if (!word || !identity->host_pid)
        return;
    AUTO_FREE char *advice =
        must_format("%.*s %u%s", (int)(word - alert->advice), alert->advice, identity->host_pid, word + strlen(" PID"));
    alert_set_text(&alert->advice, advice);
}

struct alert *alert_about_crash_loop(const struct process *latest, const struct rule *rule, uint32_t failures)
{
    const struct identity *identity = &latest->identity;
    struct verdict verdict = { .state = RULE_FIRING, .reading = { .value = failures, .threshold = rule->threshold } };
    struct alert *alert = alert_of_verdict(rule, identity->id, &verdict, latest->exit_ns + identity->clock_offset_ns);
    name_process(alert, identity);
    alert->lives = failures;
    AUTO_FREE char *summary = must_format(
        "%s (on %s) has ended uncleanly %u %s. The latest process, pid %u, %s.", alert->service, alert->host, failures,
        failures == 1 ? "time" : "times in a row", alert->pid, exit_phrase(&identity->exit).text);
    alert_set_text(&alert->summary, summary);
    return alert;
}

static bool is_confirmed(const struct moment *moment, const struct rule *rule, const struct leak *leak)
{
    if (rule->kind == RULE_MEMORY)
        return memory_share_is_confirmed(&moment->process->tally.history.totals, rule->threshold);
    return rule->kind != RULE_LEAK || leak_is_confirmed(leak);
}

struct alert *alert_about_process(const struct moment *moment, const struct rule *rule, const struct verdict *verdict,
                                  const struct leak *leak)
{
    const struct identity *identity = &moment->process->identity;
    static_assert(sizeof identity->id == PROCESS_ID_SIZE, "an alert's subject holds a whole process id");
    struct alert *alert = alert_of_verdict(rule, identity->id, verdict, moment->end_ns + identity->clock_offset_ns);
    name_process(alert, identity);
    name_pid_in_advice(alert, identity);
    alert->is_confirmed = is_confirmed(moment, rule, leak);
    AUTO_FREE char *cause =
        rule_is_about_generated_code(rule) ? jit_evidence_add(alert, moment, rule, &verdict->reading) : NULL;

    AUTO_FREE char *behaviour = what_it_does(moment, rule, &verdict->reading);
    AUTO_FREE char *summary = must_format("%s (pid %u on %s) %s%s.%s", *alert->service ? alert->service : "A process",
                                          alert->pid, alert->host, behaviour, cause ?: "",
                                          alert->is_confirmed ? "" : " No full collection has confirmed this yet.");
    alert_set_text(&alert->summary, summary);
    return alert;
}
