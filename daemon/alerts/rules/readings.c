#include "alerts/rules/readings.h"

#define LEAK_CALM_PERIODS 3

static struct figures figures_over(const struct moment *moment, uint64_t span_ns)
{
    if (span_ns == HISTORY_BUCKET)
        return moment->bucket;
    return history_between(&moment->process->tally.history, minus_or_zero(moment->end_ns, span_ns), moment->end_ns);
}

static double value_in(const struct figures *figures, const struct rule *rule)
{
    return figure_value(figures, rule->figure) - (rule->minus == FIGURE_COUNT ? 0 : figure_value(figures, rule->minus));
}

static bool is_measured(const struct process *process, const struct rule *rule, const struct figures *figures)
{
    return figure_is_measured(&process->coverage, figures, rule->figure) &&
           (rule->minus == FIGURE_COUNT || figure_is_measured(&process->coverage, figures, rule->minus));
}

/* The age is taken where the step starts, so that no work of a young process counts. */
static struct reading begin_reading(const struct moment *moment, const struct rule *rule, const struct figures *figures,
                                    uint64_t step_ns)
{
    const struct process *process = moment->process;
    struct reading reading = { .threshold = rule->threshold, .unit = rule->unit, .reason = REASON_HOLDS };
    reading.is_blind = !figures_are_whole(figures) || process->unwatched_ns || !is_measured(process, rule, figures);
    if (!is_measured(process, rule, figures))
        reading.reason = REASON_NOT_MEASURED;
    else if (identity_age_ns(&process->identity, minus_or_zero(moment->end_ns, step_ns)) < rule->min_age_ns)
        reading.reason = REASON_TOO_YOUNG;
    return reading;
}

/* Keeps the first reason against the condition. Returns whether it still holds. */
static bool require(struct reading *reading, bool condition, enum reason otherwise)
{
    if (reading->reason == REASON_HOLDS && !condition)
        reading->reason = otherwise == REASON_BELOW && reading->is_blind ? REASON_BLIND : otherwise;
    return reading->reason == REASON_HOLDS;
}

/* Returns the hot time within the window. */
static uint64_t note_step(struct verdict *verdict, const struct rule *rule, struct reading *reading, bool is_hot)
{
    uint64_t step_ns = rule_step_ns(rule), in_window = (UINT64_C(1) << rule->window_ns / step_ns) - 1;
    verdict->hot_steps = (verdict->hot_steps << 1 | is_hot) & in_window;
    uint64_t hot_ns = (uint64_t)__builtin_popcountll(verdict->hot_steps) * step_ns;
    reading->is_met = is_hot && hot_ns >= rule->for_ns;
    return hot_ns;
}

/* Over the later half of the window only: a storm's first seconds set off over a thousand tier-ups of the compiler
 * that it uses, and they must not delay its alert. */
static bool is_mostly_unbounded(const struct moment *moment, const struct rule *rule, uint64_t step_ns)
{
    struct figures figures = figures_over(moment, MAX(1, rule->window_ns / step_ns / 2) * step_ns);
    return figure_value(&figures, FIGURE_UNBOUNDED) >= rule->share * figure_value(&figures, FIGURE_JIT_METHODS);
}

static struct reading read_storm(const struct moment *moment, const struct rule *rule, struct verdict *verdict,
                                 uint64_t step_ns)
{
    struct figures figures = figures_over(moment, step_ns);
    struct reading reading = begin_reading(moment, rule, &figures, step_ns);
    double methods = figure_value(&figures, FIGURE_UNBOUNDED), rate = methods / to_seconds(step_ns);
    double time = figure_value(&figures, FIGURE_UNBOUNDED_TIME) / to_seconds(step_ns);
    reading.value = rate;
    if (rate < rule->threshold && time >= rule->jit_time) {
        reading.value = time;
        reading.threshold = rule->jit_time;
        reading.unit = "jit_seconds_per_second";
    }
    note_step(verdict, rule, &reading,
              require(&reading, methods > 0 && reading.value >= reading.threshold, REASON_BELOW));
    reading.is_met &= require(&reading, is_mostly_unbounded(moment, rule, step_ns), REASON_MOSTLY_FINITE);
    reading.is_suspect = reading.reason == REASON_HOLDS || (verdict->state == RULE_PENDING && verdict->hot_steps & 3);
    reading.is_calm =
        methods == 0 || (rate < rule->resolve_ratio * rule->threshold && time < rule->resolve_ratio * rule->jit_time);
    return reading;
}

static struct reading read_churn(const struct moment *moment, const struct rule *rule, struct verdict *verdict,
                                 uint64_t step_ns)
{
    struct figures figures = figures_over(moment, step_ns);
    struct reading reading = begin_reading(moment, rule, &figures, step_ns);
    reading.value = value_in(&figures, rule) / to_seconds(step_ns);
    require(&reading, reading.value > 0 && reading.value >= rule->threshold, REASON_BELOW);
    uint64_t hot_ns = note_step(verdict, rule, &reading, require(&reading, !moment->storm_is_firing, REASON_IN_STORM));
    reading.is_suspect = verdict->hot_steps & 7 && 2 * hot_ns >= rule->for_ns;
    reading.is_calm = reading.value == 0 || reading.value < rule->resolve_ratio * rule->threshold;
    return reading;
}

static bool has_heap_sizes(const uint64_t sizes[static HEAP_PARTS])
{
    for (size_t part = 0; part < HEAP_PARTS; part++)
        if (sizes[part])
            return true;
    return false;
}

/* The heap is measured only by a collection, so in a window without one the latest sizes still hold. Returns false if
 * they are not known. Before a process's first collection they are 0. */
static bool carry_heap_sizes(const struct process *process, struct figures *figures)
{
    uint64_t *peaks = &figures->of[FIGURE_PEAK_GEN0];
    if (!has_heap_sizes(peaks))
        for (size_t part = 0; part < HEAP_PARTS; part++)
            peaks[part] = figure_amount(figures, FIGURE_HEAP_GEN0 + part);
    return has_heap_sizes(peaks) ||
           (process->identity.seen_from_start && figures_are_whole(&process->tally.history.totals));
}

static struct reading read_level(const struct moment *moment, const struct rule *rule, struct verdict *verdict)
{
    struct figures figures = figures_over(moment, rule->window_ns);
    history_carry_gauges(&moment->process->tally.history, &figures);
    struct reading reading = begin_reading(moment, rule, &figures, rule->window_ns);
    bool is_heap_peak = figure_is_peak(rule->figure) && figure_table[rule->figure].aspect == ASPECT_HEAP_SIZES;
    if (is_heap_peak && !carry_heap_sizes(moment->process, &figures)) {
        reading.is_blind = true;
        require(&reading, false, REASON_NO_COLLECTION);
    }
    /* Over the whole window even if the process is younger, so that its first seconds cannot look like a high rate. */
    reading.value = value_in(&figures, rule) / (rule->is_per_second ? to_seconds(rule->window_ns) : 1);
    reading.is_calm = reading.value <= rule->resolve_ratio * rule->threshold;
    verdict_time_condition(verdict, rule, &reading, require(&reading, reading.value > rule->threshold, REASON_BELOW),
                           moment->end_ns);
    return reading;
}

static void push(int64_t *series, size_t length, int64_t value)
{
    memmove(series + 1, series, (length - 1) * sizeof *series);
    series[0] = value;
}

static size_t count_rises(const int64_t *series, size_t steps)
{
    size_t rises = 0;
    for (size_t i = 0; i < steps; i++)
        rises += series[i] > series[i + 1];
    return rises;
}

static void end_period(struct leak *leak)
{
    push(leak->minima, COUNT_OF(leak->minima), leak->minimum);
    leak->slow_minimum = leak->periods % LEAK_RISES ? MIN(leak->slow_minimum, leak->minimum) : leak->minimum;
    if (++leak->periods % LEAK_RISES == 0)
        push(leak->slow_minima, COUNT_OF(leak->slow_minima), leak->slow_minimum);
    leak->buckets = 0;
}

static void judge_leak(const struct leak *leak, const struct rule *rule, struct reading *reading)
{
    size_t known = MIN(leak->periods - 1, LEAK_RISES), rises = count_rises(leak->minima, known);
    double slow_growth = (double)(leak->slow_minima[0] - leak->slow_minima[LEAK_SLOW_STEPS]);
    bool is_slow_leak = leak->periods > LEAK_RISES * LEAK_SLOW_STEPS + LEAK_RISES - 1 &&
                        count_rises(leak->slow_minima, LEAK_SLOW_STEPS) >= LEAK_SLOW_RISES &&
                        slow_growth >= rule->slow_threshold;
    reading->value = is_slow_leak ? slow_growth : (double)(leak->minima[0] - leak->minima[known]);
    reading->threshold = is_slow_leak ? rule->slow_threshold : rule->threshold;
    require(reading, known == LEAK_RISES, REASON_TOO_FEW_PERIODS);
    require(reading, reading->value >= reading->threshold, REASON_BELOW);
    reading->is_met = require(reading, is_slow_leak || rises == LEAK_RISES, REASON_NOT_STEADY);
    reading->is_suspect = rises == known && 2 * known >= LEAK_RISES && 2 * reading->value >= rule->threshold;
    reading->is_calm =
        !is_slow_leak && known >= LEAK_CALM_PERIODS && leak->minima[0] <= leak->minima[LEAK_CALM_PERIODS];
}

static uint64_t read_leak(const struct moment *moment, const struct rule *rule, struct leak *leak, struct reading *ret)
{
    *ret = begin_reading(moment, rule, &moment->bucket, HISTORY_BUCKET);
    if (ret->is_blind || ret->reason != REASON_HOLDS) { /* a lost unload would look like a leak */
        require(ret, false, REASON_BLIND);
        *leak = (struct leak){ 0 };
        return HISTORY_BUCKET;
    }
    int64_t live = (int64_t)value_in(&moment->process->tally.history.totals, rule);
    leak->minimum = leak->buckets ? MIN(leak->minimum, live) : live;
    leak->periods_with_gen2 = leak->periods_with_gen2 << !leak->buckets | (moment->bucket.of[FIGURE_GEN2] > 0);
    if (++leak->buckets < rule->period_ns / HISTORY_BUCKET) {
        ret->reason = REASON_TOO_FEW_PERIODS;
        return leak->periods ? 0 : HISTORY_BUCKET;
    }
    end_period(leak);
    judge_leak(leak, rule, ret);
    return rule->period_ns;
}

uint64_t leak_span_ns(const struct rule *rule, const struct reading *reading)
{
    return rule->period_ns * LEAK_RISES * (reading->threshold == rule->threshold ? 1 : LEAK_SLOW_STEPS);
}

bool leak_is_confirmed(const struct leak *leak)
{
    return leak->periods_with_gen2 & ((2U << LEAK_RISES) - 1);
}

uint64_t take_reading(const struct moment *moment, const struct rule *rule, struct verdict *verdict, struct leak *leak,
                      struct reading *ret)
{
    if (rule->kind == RULE_LEAK)
        return read_leak(moment, rule, leak, ret);
    uint64_t step_ns = rule->kind == RULE_LEVEL ? HISTORY_BUCKET : rule_step_ns(rule);
    if (moment->end_ns % step_ns)
        return 0;
    *ret = rule->kind == RULE_LEVEL   ? read_level(moment, rule, verdict)
           : rule->kind == RULE_STORM ? read_storm(moment, rule, verdict, step_ns)
                                      : read_churn(moment, rule, verdict, step_ns);
    return step_ns;
}
