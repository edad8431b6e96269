#include "alerts/rules/jit_readings.h"

#define OPEN_ENDED_SHARE 0.8
#define ORDINARY_WEIGHT 0.1 /* ordinary methods must end some day, so it takes ten times as many */

/* The least part of an earlier window's work that the latest must have, if the work is not to count as dying down. A
 * storm follows its traffic, and so is allowed more. */
#define STEADY_STORM 0.5
#define STEADY_FIRST_WORK 0.8

/* Returns the hot time within the window. */
static uint64_t note_step(struct verdict *verdict, const struct rule *rule, struct reading *reading, bool is_hot)
{
    uint64_t step_ns = rule_step_ns(rule), in_window = (UINT64_C(1) << rule->window_ns / step_ns) - 1;
    verdict->hot_steps = (verdict->hot_steps << 1 | is_hot) & in_window;
    uint64_t hot_ns = (uint64_t)__builtin_popcountll(verdict->hot_steps) * step_ns;
    reading->is_met = is_hot && hot_ns >= rule->for_ns;
    return hot_ns;
}

bool first_work_is_open_ended(const struct figures *figures)
{
    return figure_value(figures, FIGURE_OPEN_ENDED) >= OPEN_ENDED_SHARE * figure_value(figures, FIGURE_CLASS_FIRST);
}

/* Both are for each second. */
struct storm_pace {
    double methods, jit_seconds;
};

static struct storm_pace unbounded_pace(const struct figures *figures, uint64_t span_ns)
{
    return (struct storm_pace){ figure_value(figures, FIGURE_UNBOUNDED) / to_seconds(span_ns),
                                figure_value(figures, FIGURE_UNBOUNDED_WORK) / to_seconds(span_ns) };
}

/* Where dynamic and generated methods make a storm by themselves, they are all that it is about. */
static struct storm_pace endless_pace(const struct figures *figures, const struct rule *rule, uint64_t span_ns)
{
    struct storm_pace pace = unbounded_pace(figures, span_ns);
    if (pace.methods < rule->threshold && first_work_is_open_ended(figures))
        pace.methods += figure_value(figures, FIGURE_OPEN_ENDED) / to_seconds(span_ns);
    return pace;
}

/* Whether it reaches that part of either threshold. */
static bool reaches(struct storm_pace pace, const struct rule *rule, double part)
{
    return pace.methods > 0 && (pace.methods >= part * rule->threshold || pace.jit_seconds >= part * rule->jit_time);
}

/* An alert keeps the unit that it fired in, so that its values can be compared. */
static void show_pace(struct reading *reading, struct storm_pace pace, const struct rule *rule,
                      const struct verdict *verdict)
{
    bool is_by_time = pace.methods < rule->threshold && pace.jit_seconds >= rule->jit_time;
    if (verdict->state == RULE_FIRING && verdict->reading.unit)
        is_by_time = text_equal(verdict->reading.unit, JIT_TIME_UNIT);
    reading->value = is_by_time ? pace.jit_seconds : pace.methods;
    reading->threshold = is_by_time ? rule->jit_time : rule->threshold;
    reading->unit = is_by_time ? JIT_TIME_UNIT : rule->unit;
}

/* `age` is 0 for the window that ends now. */
static struct figures window_before(const struct moment *moment, const struct rule *rule, size_t age)
{
    uint64_t to_ns = minus_or_zero(moment->end_ns, age * rule->window_ns);
    return history_between(&moment->process->tally.history, minus_or_zero(to_ns, rule->window_ns), to_ns);
}

/* The oldest window may hold the start, and so is no measure of the pace. The rates are newest first. */
static bool is_steady(const double rates[static LASTING_WINDOWS], double least_part)
{
    for (size_t age = 1; age < LASTING_WINDOWS - 1; age++)
        if (rates[0] < least_part * rates[age])
            return false;
    return true;
}

struct storm_history {
    size_t hot_windows; /* in a row, up to now */
    bool lasts;
    struct storm_pace latest;
};

/* Whole windows are averaged, which finds a storm that comes in bursts too. */
static struct storm_history look_back(const struct moment *moment, const struct rule *rule)
{
    struct storm_history history = { 0 };
    double rates[LASTING_WINDOWS];
    for (; history.hot_windows < LASTING_WINDOWS; history.hot_windows++) {
        struct figures figures = window_before(moment, rule, history.hot_windows);
        struct storm_pace pace = endless_pace(&figures, rule, rule->window_ns);
        if (!reaches(pace, rule, 1))
            return history;
        rates[history.hot_windows] = pace.methods;
        if (history.hot_windows == 0)
            history.latest = pace;
    }
    history.lasts = is_steady(rates, STEADY_STORM);
    return history;
}

static bool is_mostly_unbounded(const struct figures *figures, const struct rule *rule)
{
    return figure_value(figures, FIGURE_UNBOUNDED) >= rule->share * figure_value(figures, FIGURE_JIT_METHODS);
}

/* Over the later half of the window only: a storm's first seconds set off over a thousand tier-ups of the compiler
 * that it uses, and they must not delay its alert. */
static bool was_mostly_unbounded(const struct moment *moment, const struct rule *rule, uint64_t step_ns)
{
    struct figures figures = figures_over(moment, MAX(1, rule->window_ns / step_ns / 2) * step_ns);
    return is_mostly_unbounded(&figures, rule);
}

struct reading read_storm(const struct moment *moment, const struct rule *rule, struct verdict *verdict,
                          uint64_t step_ns)
{
    struct figures figures = figures_over(moment, step_ns);
    struct reading reading = begin_reading(moment, rule, &figures, step_ns);
    bool is_judged = reading.reason == REASON_HOLDS;
    struct storm_pace pace = unbounded_pace(&figures, step_ns);
    note_step(verdict, rule, &reading, require(&reading, reaches(pace, rule, 1), REASON_BELOW));
    if (reading.reason == REASON_HOLDS)
        reading.is_met &= require(&reading, was_mostly_unbounded(moment, rule, step_ns), REASON_MOSTLY_FINITE);

    reading.is_suspect = reading.reason == REASON_HOLDS || (verdict->state == RULE_PENDING && verdict->hot_steps & 3);

    struct storm_pace endless = endless_pace(&figures, rule, step_ns);
    reading.is_calm = !reaches(endless, rule, rule->resolve_ratio);
    if (verdict->state == RULE_FIRING)
        pace = endless;
    if (is_judged && !reading.is_met && !reading.is_calm) {
        struct storm_history history = look_back(moment, rule);
        if (history.hot_windows >= LASTING_WINDOWS - 1) {
            reading.reason = history.lasts ? REASON_HOLDS : REASON_TOO_BRIEF;
            reading.is_suspect = true;
            reading.is_met = history.lasts;
            pace = history.latest;
        }
    }
    show_pace(&reading, pace, rule, verdict);
    return reading;
}

struct reading read_churn(const struct moment *moment, const struct rule *rule, struct verdict *verdict,
                          uint64_t step_ns)
{
    struct figures figures = figures_over(moment, step_ns);
    struct reading reading = begin_reading(moment, rule, &figures, step_ns);
    reading.value = value_in(&figures, rule) / to_seconds(step_ns);
    require(&reading, reading.value > 0 && reading.value >= rule->threshold, REASON_BELOW);
    uint64_t hot_ns =
        note_step(verdict, rule, &reading, require(&reading, moment->storm != RULE_FIRING, REASON_IN_STORM));
    reading.is_suspect = verdict->hot_steps & 7 && 2 * hot_ns >= rule->for_ns;
    reading.is_calm = reading.value == 0 || reading.value < rule->resolve_ratio * rule->threshold;
    return reading;
}

/* The rate that counts towards the threshold. */
static double weigh_first_work(const struct figures *figures, uint64_t span_ns)
{
    double first = figure_value(figures, FIGURE_CLASS_FIRST), generated = figure_value(figures, FIGURE_CLASS_GENERATED);
    double open_ended = figure_value(figures, FIGURE_OPEN_ENDED) + generated;
    bool is_open_ended = open_ended >= OPEN_ENDED_SHARE * (first + generated);
    return (first + generated) * (is_open_ended ? 1 : ORDINARY_WEIGHT) / to_seconds(span_ns);
}

static double first_work(const struct figures *figures, uint64_t span_ns)
{
    return (figure_value(figures, FIGURE_CLASS_FIRST) + figure_value(figures, FIGURE_CLASS_GENERATED)) /
           to_seconds(span_ns);
}

struct reading read_endless(const struct moment *moment, const struct rule *rule, const struct verdict *verdict)
{
    struct figures figures = figures_over(moment, rule->window_ns);
    struct reading reading = begin_reading(moment, rule, &figures, HISTORY_BUCKET);
    double weighed = weigh_first_work(&figures, rule->window_ns);
    reading.value = first_work(&figures, rule->window_ns);
    if (weighed < reading.value)
        reading.threshold = rule->threshold / ORDINARY_WEIGHT;
    reading.is_calm = weighed == 0 || weighed < rule->resolve_ratio * rule->threshold;
    if (!require(&reading, weighed > 0 && weighed >= rule->threshold, REASON_BELOW) || verdict->state == RULE_FIRING)
        return reading;

    /* Earlier windows may still have had a warm-up in them, so only their rate matters. */
    double rates[LASTING_WINDOWS] = { reading.value };
    for (size_t age = 1; age < LASTING_WINDOWS; age++) {
        figures = window_before(moment, rule, age);
        rates[age] = first_work(&figures, rule->window_ns);
        if (!require(&reading, rates[age] >= reading.threshold, REASON_TOO_BRIEF))
            return reading;
    }
    require(&reading, is_steady(rates, STEADY_FIRST_WORK), REASON_DYING_DOWN);
    reading.is_met = require(&reading, moment->storm == RULE_INACTIVE, REASON_IN_STORM);
    return reading;
}

bool find_final_storm(const struct process *process, const struct rule *rule, uint64_t end_ns, uint64_t *ret_since_ns,
                      struct reading *ret)
{
    const struct history *history = &process->tally.history;
    uint64_t born_ns = process->identity.first_seen_ns, whole_until_ns = end_ns - end_ns % HISTORY_BUCKET;
    uint64_t since_ns = whole_until_ns;
    while (since_ns > born_ns && whole_until_ns - since_ns < LONGEST_WINDOW) {
        uint64_t from_ns = MAX(since_ns - HISTORY_BUCKET, born_ns);
        struct figures bucket = history_between(history, since_ns - HISTORY_BUCKET, since_ns);
        if (!reaches(unbounded_pace(&bucket, since_ns - from_ns), rule, 1))
            break;
        since_ns = from_ns;
    }
    struct figures figures = history_between(history, since_ns - since_ns % HISTORY_BUCKET, whole_until_ns);
    if (whole_until_ns - since_ns < HISTORY_BUCKET || !is_mostly_unbounded(&figures, rule))
        return false;
    *ret_since_ns = since_ns;
    *ret = (struct reading){ .reason = REASON_HOLDS, .is_met = true, .is_blind = !figures_are_whole(&figures) };
    show_pace(ret, unbounded_pace(&figures, whole_until_ns - since_ns), rule, &(struct verdict){ 0 });
    return true;
}
