#include "alerts/rules/moment.h"

struct figures figures_over(const struct moment *moment, uint64_t span_ns)
{
    if (span_ns == HISTORY_BUCKET)
        return moment->bucket;
    return history_between(&moment->process->tally.history, minus_or_zero(moment->end_ns, span_ns), moment->end_ns);
}

double value_in(const struct figures *figures, const struct rule *rule)
{
    return figure_value(figures, rule->figure) - (rule->minus == FIGURE_COUNT ? 0 : figure_value(figures, rule->minus));
}

static bool is_measured(const struct process *process, const struct rule *rule, const struct figures *figures)
{
    return figure_is_measured(&process->coverage, figures, rule->figure) &&
           (rule->minus == FIGURE_COUNT || figure_is_measured(&process->coverage, figures, rule->minus));
}

static enum reason reason_for_lack(const struct coverage *coverage, enum figure figure)
{
    if (figure_is_sampled(figure))
        return REASON_NOT_SAMPLED;
    return coverage_lacks_watch(coverage, figure_table[figure].aspect) ? REASON_NOT_WATCHED : REASON_NOT_MEASURED;
}

struct reading begin_reading(const struct moment *moment, const struct rule *rule, const struct figures *figures,
                             uint64_t step_ns)
{
    const struct process *process = moment->process;
    struct reading reading = { .threshold = rule->threshold, .unit = rule->unit, .reason = REASON_HOLDS };
    reading.is_blind = !figures_are_whole(figures) || process->unwatched_ns || !is_measured(process, rule, figures);
    if (!is_measured(process, rule, figures))
        reading.reason = reason_for_lack(&process->coverage, rule->figure);
    else if (identity_age_ns(&process->identity, minus_or_zero(moment->end_ns, step_ns)) < rule->min_age_ns)
        reading.reason = REASON_TOO_YOUNG;
    return reading;
}

bool require(struct reading *reading, bool condition, enum reason otherwise)
{
    if (reading->reason == REASON_HOLDS && !condition)
        reading->reason = otherwise == REASON_BELOW && reading->is_blind ? REASON_BLIND : otherwise;
    return reading->reason == REASON_HOLDS;
}
