#include "alerts/rules/readings.h"

#include "alerts/rules/jit_readings.h"
#include "alerts/rules/memory_readings.h"

#define LEAK_CALM_PERIODS 3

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
    uint64_t step_ns = rule_counts_steps(rule) ? rule_step_ns(rule) : HISTORY_BUCKET;
    if (moment->end_ns % step_ns)
        return 0;
    switch (rule->kind) {
    case RULE_STORM:
        *ret = read_storm(moment, rule, verdict, step_ns);
        return step_ns;
    case RULE_CHURN:
        *ret = read_churn(moment, rule, verdict, step_ns);
        return step_ns;
    case RULE_ENDLESS:
        *ret = read_endless(moment, rule, verdict);
        return step_ns;
    case RULE_GROWTH:
        *ret = read_growth(moment, rule, verdict);
        return step_ns;
    case RULE_MEMORY:
        *ret = read_memory(moment, rule, verdict);
        return step_ns;
    case RULE_LEVEL:
        *ret = read_level(moment, rule, verdict);
        return step_ns;
    case RULE_LEAK:
        return read_leak(moment, rule, leak, ret);
    case RULE_EXITS:
    case RULE_DAEMON:
        break;
    }
    return 0;
}
