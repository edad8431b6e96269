/* The route that lists this host's .NET processes from which no events are expected. */
#include "analysis/unwatched.h"

#include "api/routes.h"
#include "common/clock.h"

static json_t *process_entry(const struct unwatched_process *item)
{
    const struct local_process *process = item->process;
    uint64_t started_unix_ns = clock_ns(CLOCK_REALTIME) - minus_or_zero(monotonic_ns(), process->started_ns);
    /* clang-format off */
    return json_pack("{s:I, s:o, s:o, s:I, s:o, s:o, s:o, s:b, s:s, s:o, s:o}",
        "pid", (json_int_t)process->host_pid,
        "name", json_text(process->origin.application),
        "service", json_text(local_process_service(process)),
        "uid", (json_int_t)process->uid,
        "unit", json_text(process->origin.unit),
        "container", json_text(process->origin.container),
        "started", json_time(started_unix_ns),
        "readable", process->is_readable,
        "reason", obstacle_names[item->obstacle.kind],
        "message", json_text(item->obstacle.message),
        "remedy", json_text(item->obstacle.remedy));
    /* clang-format on */
}

static void list_unwatched(struct query *query)
{
    json_t *processes = json_array();
    const char *hidden = "A recording is being replayed, so this host's processes are not looked for.";
    if (query->api->discovery) {
        AUTO_UNREF const struct discoveries *discoveries = discovery_list(query->api->discovery);
        CLEANUP(roster_clear) struct roster roster = stats_roster(query->api->stats);
        CLEANUP(unwatched_clear) struct unwatched unwatched = unwatched_find(discoveries, &roster, monotonic_ns());
        for (size_t i = 0; i < unwatched.count; i++)
            json_array_append_new(processes, process_entry(&unwatched.items[i]));
        hidden = discoveries->hidden;
    }
    reply_json(query, json_pack("{s:o, s:s?}", "processes", processes, "hidden", hidden));
}

const struct route route_unwatched = {
    .path = "/api/v1/unwatched",
    .handle = list_unwatched,
    .summary = "This host's .NET processes from which no events are expected, each with the reason and a remedy.",
    .schema = "UnwatchedProcesses",
    .freshness = FRESH_EACH_TIME,
};
