#include "api/watch.h"

#include "api/routes.h"
#include "common/wall_clock.h"

#define PATH "/api/v1/watches/{pid}"

static json_t *watch_json(const struct watch *watch)
{
    enum watch_state state = watch_state(watch);
    uint64_t offset_ns = wall_clock_offset_ns();
    /* clang-format off */
    return json_pack("{s:o, s:o, s:o, s:s, s:s, s:s, s:o, s:o, s:o, s:o}",
        "host_pid", json_count(watch->order.host_pid),
        "process_id", json_text(watch->process_id),
        "service", json_text(watch->service),
        "reason", watch->wish == WISH_MATCHED ? "pattern" : "asked",
        "state", watch_state_names[state],
        "events", watch_is_supplement(watch) ? "supplement" : "all",
        "since", json_if(watch->running_ns, json_time(watch->running_ns + offset_ns)),
        "sessions", json_count(watch->sessions),
        "problem", json_if(state == WATCH_FAILED, json_text(watch->problem.text)),
        "next_attempt", json_if(state == WATCH_FAILED, json_time(watch->retry_ns + offset_ns)));
    /* clang-format on */
}

json_t *watchlist_json(const struct watchlist *list)
{
    if (!list)
        return json_null();
    json_t *watches = json_array();
    for (const struct watch *watch = watchlist_first(list); watch; watch = watch->hh.next)
        json_array_append_new(watches, watch_json(watch));
    return json_pack("{s:o, s:o}", "watches", watches, "left_out", json_count(watchlist_left_out(list)));
}

static void on_answer(void *context, const struct watch *watch, const char *problem)
{
    struct query *query = context;
    if (watch)
        reply_json(query, watch_json(watch));
    else
        reply_problem(query, REFUSAL_NOT_POSSIBLE, "cannot %s pid %s: %s",
                      query->route->on_delete ? "watch" : "stop watching", query->path_word, problem);
    query->resume(query);
}

static void ask(struct query *query, void (*change)(struct watchlist *, uint32_t, watch_answer *, void *))
{
    uint64_t pid;
    if (!text_to_number(query->path_word, &pid) || !pid || pid > INT32_MAX) {
        reply_bad_parameter(query, "pid", "must be a pid of the daemon's host");
        query->resume(query);
    } else if (!query->api->watchlist) {
        on_answer(query, NULL, "clrwatch is replaying a recording, or is stopping");
    } else {
        change(query->api->watchlist, (uint32_t)pid, on_answer, query);
    }
}

static void start_watching(struct query *query)
{
    ask(query, watchlist_start);
}

static void stop_watching(struct query *query)
{
    ask(query, watchlist_stop);
}

static const struct route route_stop_watching = {
    .path = PATH,
    .start = stop_watching,
    .summary = "Stops watching that process, even if a pattern matches it.",
    .schema = "Watch",
    .is_post = true,
};

const struct route route_watch = {
    .path = PATH,
    .start = start_watching,
    .on_delete = &route_stop_watching,
    .summary = "Watches a running process of this host through its diagnostics socket, and answers once it is counted.",
    .schema = "Watch",
    .is_post = true,
};
