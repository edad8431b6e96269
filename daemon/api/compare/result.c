#include "api/compare/result.h"

static json_t *side_json(const struct compare_result *result, size_t side)
{
    const struct members *members = &result->members[side];
    json_t *ids = json_array(), *seconds = json_object();
    for (size_t i = 0; i < members->count; i++)
        json_array_append_new(ids, json_text(members->items[i].id));
    for (enum phase phase = 0; phase < PHASE_COUNT; phase++) {
        const struct phase_sums *sums = &result->phases[side].of[phase];
        json_object_set_new(seconds, phase_names[phase],
                            sums->processes ? json_seconds(sums->span_ns / sums->processes) : json_null());
    }
    /* clang-format off */
    return json_pack("{s:o, s:o, s:o, s:o, s:o}",
        "operand", json_text(result->operands[side]),
        "service", json_text(identity_service(members->items)),
        "version", json_text(members->items->version),
        "process_ids", ids,
        "seconds", seconds);
    /* clang-format on */
}

static json_t *estimate_json(const struct estimate *estimate)
{
    return json_pack("{s:o, s:o}", "value", json_if(estimate_has_value(estimate), json_real(estimate->value)), "doubt",
                     json_text(doubt_names[estimate->doubt]));
}

/* Returns the row. */
static json_t *add_verdict(json_t *row, const struct estimate sides[SIDES], enum outcome outcome)
{
    double change;
    /* clang-format off */
    json_object_update_new(row, json_pack("{s:o, s:o, s:o, s:s}",
        "a", estimate_json(&sides[SIDE_A]),
        "b", estimate_json(&sides[SIDE_B]),
        "change", change_of(sides, &change) ? json_real(change) : json_null(),
        "verdict", outcome_names[outcome]));
    /* clang-format on */
    return row;
}

json_t *compare_result_json(const struct compare_result *result)
{
    const struct comparison *comparison = &result->comparison;
    const struct criteria *criteria = &result->criteria;
    json_t *figures = json_array(), *causes = json_array();
    for (size_t i = 0; i < comparison->figure_count; i++) {
        const struct compared_figure *figure = &comparison->figures[i];
        json_t *row = json_pack("{s:s, s:b}", "name", measure_name(figure->measure).text, "per_second",
                                measure_is_rate(figure->measure));
        json_array_append_new(figures, add_verdict(row, figure->sides, figure->outcome));
    }
    for (size_t i = 0; i < comparison->cause_count; i++) {
        const struct compared_cause *cause = &comparison->causes[i];
        json_t *row = json_pack("{s:s, s:o}", "cause", cause_name(cause->cause), "family", json_text(cause->family));
        json_array_append_new(causes, add_verdict(row, cause->sides, cause->outcome));
    }
    /* clang-format off */
    return json_pack("{s:s, s:f, s:o, s:o, s:o, s:o, s:o}",
        "verdict", outcome_names[comparison->outcome],
        "threshold", criteria->threshold,
        "time_threshold", json_if(criteria->time_threshold >= 0, json_real(criteria->time_threshold)),
        "a", side_json(result, SIDE_A),
        "b", side_json(result, SIDE_B),
        "figures", figures,
        "causes", causes);
    /* clang-format on */
}

void compare_result_clear(struct compare_result *result)
{
    for (size_t side = 0; side < SIDES; side++)
        free(result->members[side].items);
}
