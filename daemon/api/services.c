/* The route that sums the replicas and successive lives of each service. */
#include "api/process_json.h"
#include "api/routes.h"

static const struct parameter window = {
    "window", PARAMETER_DURATION, "1m", SHORTEST_WINDOW, LONGEST_WINDOW, NULL, "The span of `window`, from 10s to 1h."
};
static const struct parameter name = {
    "name", PARAMETER_TEXT, NULL, 0, 0, NULL, "A service's or an application's name, or a shell pattern, in any case."
};

static const struct parameter limit = { "limit", PARAMETER_COUNT, NULL, 1, UINT32_MAX, NULL, "The most to list." };

static const struct table services = {
    .name = "services",
    .texts = { "service", "version" },
    .amounts = { "states.running", "states.exited", "last_exit.at" },
    .has_figures = true,
    .sort = "service",
    .ascends = true,
};

/* The processes of one service, the oldest first. */
struct service {
    const struct process_view *const *views;
    size_t count;
};

struct sum {
    uint64_t amounts[FIGURE_COUNT];
    bool is_known[FIGURE_COUNT];
    bool is_incomplete;
};

static const struct identity *identity_of(const struct process_view *view)
{
    return &view->summary->identity;
}

static uint64_t first_seen_unix_ns(const struct process_view *view)
{
    return identity_of(view)->first_seen_ns + identity_of(view)->clock_offset_ns;
}

static uint64_t end_unix_ns(const struct process_view *view)
{
    return view->end_ns + identity_of(view)->clock_offset_ns;
}

static int by_service_then_age(const void *left, const void *right)
{
    const struct process_view *a = *(const struct process_view *const *)left;
    const struct process_view *b = *(const struct process_view *const *)right;
    return strcmp(identity_service(identity_of(a)), identity_service(identity_of(b)))
               ?: (first_seen_unix_ns(a) > first_seen_unix_ns(b)) - (first_seen_unix_ns(a) < first_seen_unix_ns(b));
}

static void add_figures(struct sum *sum, const struct process_view *view, const struct figures *figures)
{
    sum->is_incomplete |= !view_is_complete(view, figures, view->now_ns);
    for (enum figure figure = 0; figure < FIGURE_COUNT; figure++) {
        bool is_past_reading = figure_is_gauge(figure) && !figure_is_peak(figure) && view->state == STATE_EXITED;
        if (is_past_reading || !figure_is_known(view, figures, figure))
            continue;
        uint64_t amount = figure_amount(figures, figure), *total = &sum->amounts[figure];
        *total = figure_is_peak(figure) ? MAX(*total, amount) : *total + amount;
        sum->is_known[figure] = true;
    }
}

static json_t *sum_json(const struct sum *sum)
{
    json_t *stats = json_object();
    for (enum figure figure = 0; figure < FIGURE_COUNT; figure++)
        json_set_path(stats, figure_table[figure].path,
                      json_if(sum->is_known[figure], amount_json(figure, sum->amounts[figure])));
    json_object_set_new(stats, "complete", json_boolean(!sum->is_incomplete));
    return stats;
}

static json_t *counts_json(const char *const *names, const size_t *counts, size_t count)
{
    json_t *object = json_object();
    for (size_t i = 0; i < count; i++)
        json_object_set_new(object, names[i], json_count(counts[i]));
    return object;
}

static json_t *member_json(const struct process_view *view)
{
    const struct identity *identity = identity_of(view);
    /* clang-format off */
    return json_pack("{s:s, s:o, s:I, s:o, s:o, s:s, s:o}",
        "id", identity->id,
        "host", json_text(identity->host),
        "pid", (json_int_t)identity->pid,
        "version", json_text(identity->version),
        "instance", json_text(identity_instance(identity).text),
        "state", process_state_names[view->state],
        "exit", exit_json(view));
    /* clang-format on */
}

static json_t *service_json(const void *query, const void *item)
{
    const struct process_view *const *views = ((const struct service *)item)->views;
    size_t count = ((const struct service *)item)->count;
    uint64_t window_ns = query_argument(query, &window).number;
    struct sum totals = { 0 }, recent = { 0 };
    size_t states[STATE_COUNT] = { 0 }, exits[EXIT_KIND_COUNT] = { 0 };
    const struct process_view *last_exited = NULL;
    json_t *members = json_array();
    for (size_t i = 0; i < count; i++) {
        const struct process_view *view = views[i];
        struct window span = view_window(view, window_ns);
        add_figures(&totals, view, &view->summary->history.totals);
        add_figures(&recent, view, &span.figures);
        json_array_append_new(members, member_json(view));
        states[view->state]++;
        if (view->state != STATE_EXITED)
            continue;
        exits[exit_kind_of(&identity_of(view)->exit)]++;
        if (!last_exited || end_unix_ns(view) > end_unix_ns(last_exited))
            last_exited = view;
    }
    /* clang-format off */
    return json_pack("{s:o, s:o, s:o, s:o, s:o, s:o, s:o, s:o}",
        "service", json_text(identity_service(identity_of(views[0]))),
        "version", json_text(identity_of(views[count - 1])->version),
        "states", counts_json(process_state_names, states, STATE_COUNT),
        "exits", counts_json(exit_kind_names, exits, EXIT_KIND_COUNT),
        "last_exit", last_exited ? exit_json(last_exited) : json_null(),
        "processes", members,
        "totals", sum_json(&totals),
        "window", sum_json(&recent));
    /* clang-format on */
}

static void list_services(struct query *query)
{
    const char *pattern = query_argument(query, &name).text;
    CLEANUP(roster_clear) struct roster roster = stats_roster(query->api->stats);
    AUTO_FREE const struct process_view **views = must_zalloc(roster.count * sizeof(void *));
    size_t count = 0;
    for (size_t i = 0; i < roster.count; i++)
        if (!pattern || identity_matches(identity_of(roster.views[i]), pattern))
            views[count++] = roster.views[i];
    qsort(views, count, sizeof(void *), by_service_then_age);

    AUTO_FREE struct service *all = NULL;
    size_t service_count = 0;
    for (size_t first = 0, end = 0; first < count; first = end) {
        const char *service = identity_service(identity_of(views[first]));
        while (end < count && text_equal(identity_service(identity_of(views[end])), service))
            end++;
        APPEND(all, service_count, (struct service){ views + first, end - first });
    }
    reply_table(query, json_object(), &ROWS(all, service_count, service_json, query));
}

const struct route route_services = {
    .path = "/api/v1/services",
    .handle = list_services,
    .summary = "Each service, with its replicas and recent lives summed.",
    .parameters = { &window, &name, &list_sort, &list_order, &list_search, &list_offset, &limit },
    .tables = { &services },
    .schema = "Services",
    .freshness = FRESH_PER_SNAPSHOT,
};
