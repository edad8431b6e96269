#include "alerts/rules/memory_readings.h"

struct reading read_memory(const struct moment *moment, const struct rule *rule, struct verdict *verdict)
{
    const struct process *process = moment->process;
    struct memory_room room = memory_room_of(&process->tally.history.totals);
    struct reading reading = { .value = memory_room_share(room),
                               .threshold = rule->threshold,
                               .unit = rule->unit,
                               .reason = REASON_HOLDS,
                               .is_blind = !figures_are_whole(&moment->bucket) || process->unwatched_ns };
    require(&reading, process->coverage.sampled, REASON_NOT_SAMPLED);
    require(&reading, room.limit_bytes, REASON_NO_LIMIT);
    require(&reading, identity_age_ns(&process->identity, moment->end_ns) >= rule->min_age_ns, REASON_TOO_YOUNG);
    reading.is_calm = reading.value <= rule->resolve_ratio * rule->threshold;
    verdict_time_condition(verdict, rule, &reading, require(&reading, reading.value > rule->threshold, REASON_BELOW),
                           moment->end_ns);
    return reading;
}

struct growth growth_at(const struct moment *moment, const struct rule *rule)
{
    return floors_growth(moment->floors, &moment->process->tally.history.totals, moment->end_ns, rule->period_ns);
}

struct reading read_growth(const struct moment *moment, const struct rule *rule, struct verdict *verdict)
{
    struct figures figures = moment->bucket;
    history_carry_gauges(&moment->process->tally.history, &figures);
    struct reading reading = begin_reading(moment, rule, &figures, HISTORY_BUCKET);
    if (reading.reason == REASON_NOT_MEASURED && coverage_has(&moment->process->coverage, ASPECT_HEAP_SIZES))
        reading.reason = REASON_NO_FULL_COLLECTION;
    if (reading.reason == REASON_HOLDS && gauge_has_reading(&moment->bucket, FIGURE_SURVIVED))
        floors_note(moment->floors, moment->end_ns, figure_amount(&moment->bucket, FIGURE_SURVIVED), rule->period_ns,
                    (uint64_t)rule->threshold);

    struct growth growth = growth_at(moment, rule);
    reading.value = (double)growth.bytes;
    require(&reading, growth.shape != GROWTH_TOO_FEW_RISES, REASON_TOO_FEW_RISES);
    bool holds = require(&reading, growth.shape == GROWTH_STEADY, REASON_LEVELLING_OFF);
    reading.is_calm = !holds;
    verdict_time_condition(verdict, rule, &reading, holds, moment->end_ns);
    reading.is_suspect = false; /* until it has lasted, a cache that has just filled looks the same */
    return reading;
}
