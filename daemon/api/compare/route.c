/* The route that compares two processes, or two versions of a service. */
#include "api/compare/result.h"
#include "api/process_json.h"
#include "api/routes.h"
#include "api/selection.h"

/* Each one's history is rendered and read again, and other requests wait meanwhile. */
#define MAX_REPLICAS 10

static const struct parameter operands[SIDES] = {
    { "a", PARAMETER_TEXT, NULL, 0, 0, NULL, "A process's id or pid, a service, or SERVICE@VERSION." },
    { "b", PARAMETER_TEXT, NULL, 0, 0, NULL, "The same, for the side that is judged." },
};
static const struct parameter threshold = {
    "threshold_percent", PARAMETER_COUNT, "25", 0, 100000, NULL, "By how much a count or a size may grow."
};

static bool choose_members(struct query *query, const struct roster *roster, const struct parameter *operand,
                           struct members *members)
{
    const char *wanted = query_argument(query, operand).text;
    if (!wanted)
        return reply_bad_parameter(query, operand->name, "it is needed");
    for (size_t i = 0; i < roster->count; i++)
        if (is_selected(&roster->views[i]->summary->identity, wanted))
            APPEND(members->items, members->count, roster->views[i]->summary->identity);
    if (!members->count)
        reply_problem(query, REFUSAL_NOT_FOUND, "no process fits \"%s\"", wanted);
    else if (!members_are_replicas(members, wanted))
        reply_problem(query, REFUSAL_NOT_POSSIBLE,
                      "\"%s\" fits processes that are not replicas of one version; give an id or SERVICE@VERSION",
                      wanted);
    size_t left_out = minus_or_zero(members->count, MAX_REPLICAS);
    members->count -= left_out;
    if (left_out)
        memmove(members->items, members->items + left_out, members->count * sizeof *members->items);
    return !query->reply.refusal;
}

static bool is_member(const struct members *members, const struct process_view *view)
{
    for (size_t i = 0; i < members->count; i++)
        if (text_equal(members->items[i].id, view->summary->identity.id))
            return true;
    return false;
}

static bool sum_members(struct query *query, const struct roster *roster, const struct members *members,
                        struct phases *phases)
{
    struct informant informant = informant_of(query->api);
    struct error error;
    for (size_t i = 0; i < roster->count; i++) {
        if (!is_member(members, roster->views[i]))
            continue;
        json_auto_t *process = process_json(query->api, roster->views[i], SHORTEST_WINDOW);
        if (!side_add_process(&informant, process, phases, &error)) {
            reply_problem(query, REFUSAL_UNAVAILABLE, "%s", error.text);
            return false;
        }
    }
    return true;
}

static void show_comparison(struct query *query)
{
    CLEANUP(roster_clear) struct roster roster = stats_roster(query->api->stats);
    CLEANUP(compare_result_clear)
    struct compare_result result = { .criteria = { (double)query_argument(query, &threshold).number / 100, -1, NULL } };
    for (size_t side = 0; side < SIDES; side++) {
        result.operands[side] = query_argument(query, &operands[side]).text;
        if (!choose_members(query, &roster, &operands[side], &result.members[side]) ||
            !sum_members(query, &roster, &result.members[side], &result.phases[side]))
            return;
    }
    result.comparison = comparison_of(result.phases, &result.criteria);
    reply_json(query, compare_result_json(&result));
}

const struct route route_compare = {
    .path = "/api/v1/compare",
    .handle = show_comparison,
    .summary = "Whether B is worse than A. Of each side's replicas, the ten newest count.",
    .parameters = { &operands[SIDE_A], &operands[SIDE_B], &threshold },
    .schema = "Comparison",
    .freshness = FRESH_PER_SNAPSHOT,
};
