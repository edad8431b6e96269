#include "api/status.h"

#include "api/routes.h"
#include "api/watch.h"
#include "common/wall_clock.h"

static json_t *lag_json(uint64_t lag_ns)
{
    return json_if(lag_ns != LAG_UNKNOWN, json_seconds(lag_ns));
}

json_t *ingest_json(const struct ingest_status *status, const struct roster *roster)
{
    json_t *ingest = json_object();
#define X(name, help) json_object_set_new(ingest, #name, json_count(status->counters.name));
    INGEST_COUNTERS(X)
#undef X
#define X(name, help) json_object_set_new(ingest, #name, json_count(roster->counters.name));
    TRACKER_COUNTERS(X)
#undef X
    json_object_set_new(ingest, "lag_seconds", lag_json(status->lag_ns));
    return ingest;
}

static json_t *session_json(const struct session_status *session)
{
    /* clang-format off */
    return json_pack("{s:o, s:o, s:s, s:o, s:o, s:o, s:o, s:o}",
        "name", json_text(session->name),
        "host", json_text(session->host),
        "state", session->state,
        "problem", json_text(session->problem),
        "live_timer_seconds", json_seconds(session->live_timer_ns),
        "lag_seconds", lag_json(session->lag_ns),
        "streams", json_count(session->streams),
        "streams_stalled", json_count(session->streams_stalled));
    /* clang-format on */
}

static json_t *source_json(const struct source_status *source)
{
    json_t *json = json_pack("{s:s, s:o, s:s, s:o, s:[]}", "kind", source->kind, "address", json_text(source->address),
                             "state", source->state, "problem", json_text(source->problem), "sessions");
    for (size_t i = 0; i < source->session_count; i++)
        json_array_append_new(json_object_get(json, "sessions"), session_json(&source->sessions[i]));
    if (source->bytes_total) {
        json_object_set_new(json, "read_bytes", json_count(source->bytes_read));
        json_object_set_new(json, "total_bytes", json_count(source->bytes_total));
    }
    return json;
}

static json_t *visibility_json(const struct control_status *control)
{
    if (control->visibility == SEES_UNKNOWN)
        return json_null();
    if (control->visibility == SEES_ALL_USERS)
        return json_pack("{s:s, s:s}", "scope", "all_users", "message",
                         "The session daemon is root's, and sees the processes of all users.");
    AUTO_FREE char *message = must_format(
        "The session daemon is private, and sees only processes that run as user %u with the same LTTNG_HOME. To see "
        "all users, run clrwatch as root, or join the group tracing and start the system's lttng-sessiond.",
        geteuid());
    return json_pack("{s:s, s:s}", "scope", "own_user", "message", message);
}

static json_t *control_json(const struct api *api, const struct control_status *control)
{
    if (!control)
        return json_null();
    /* clang-format off */
    return json_pack("{s:o, s:s, s:s, s:b, s:s, s:s, s:o, s:o, s:o}",
        "session_name", json_text(control->session_name),
        "profile", control->profile,
        "session", control->session,
        "session_is_ours", control->session_is_ours,
        "session_daemon", control->session_daemon,
        "relay", control->relay,
        "relay_folder", json_text(api->settings->relay_folder),
        "visibility", visibility_json(control),
        "problem", json_text(control->problem.text));
    /* clang-format on */
}

static json_t *outages_json(const struct outages *outages)
{
    json_t *counts = json_object(), *open = json_array();
    for (enum outage_kind kind = 0; kind < OUTAGE_KIND_COUNT; kind++) {
        const struct outage *outage = &outages->of[kind];
        json_object_set_new(counts, outage_names[kind], json_count(outage->count));
        if (outage->is_open)
            json_array_append_new(open, json_pack("{s:s, s:o, s:o}", "kind", outage_names[kind], "since",
                                                  json_time(outage->began_ns + wall_clock_offset_ns()), "message",
                                                  json_text(outage->message)));
    }
    return json_pack("{s:o, s:o}", "open", open, "counts", counts);
}

static json_t *checkpoint_json(const struct api *api)
{
    const struct checkpoint_writer_status *status = api->checkpoints;
    if (!status)
        return json_null();
    return json_pack("{s:b, s:o, s:o}", "resumed", api->is_resumed, "written",
                     json_if(status->written_unix_ns, json_time(status->written_unix_ns)), "problem",
                     json_text(status->problem.text));
}

static json_t *gather_watches(const struct query *query)
{
    return watchlist_json(query->api->watchlist);
}

static void show_status(struct query *query)
{
    const struct api *api = query->api;
    AUTO_UNREF const struct ingest_status *status = ingest_status(api->ingest);
    CLEANUP(roster_clear) struct roster roster = stats_roster(api->stats);
    struct readiness readiness = readiness_of(status);

    json_t *sources = json_array(), *processes = json_object();
    for (size_t i = 0; i < status->source_count; i++)
        json_array_append_new(sources, source_json(&status->sources[i]));
    size_t counts[STATE_COUNT] = { 0 };
    for (size_t i = 0; i < roster.count; i++)
        counts[roster.views[i]->state]++;
    for (size_t i = 0; i < STATE_COUNT; i++)
        json_object_set_new(processes, process_state_names[i], json_count(counts[i]));

    /* clang-format off */
    reply_json(query, json_pack("{s:s, s:i, s:s, s:o, s:b, s:o, s:o, s:o, s:o, s:o, s:o, s:o, s:o, s:i}",
        "version", CLRWATCH_VERSION,
        "pid", getpid(),
        "mode", api->mode,
        "started", json_time(api->started_unix_ns),
        "ready", readiness.is_ready,
        "problem", json_text(readiness.problem.text),
        "outages", outages_json(&status->outages),
        "ingest", ingest_json(status, &roster),
        "sources", sources,
        "control", control_json(api, status->control),
        "watching", json_incref(query->input) ?: json_null(),
        "checkpoint", checkpoint_json(api),
        "processes", processes,
        "workers", roster.snapshot_count));
    /* clang-format on */
}

static void show_health(struct query *query)
{
    reply_json(query, json_pack("{s:s}", "status", "alive"));
}

static void show_readiness(struct query *query)
{
    AUTO_UNREF const struct ingest_status *status = ingest_status(query->api->ingest);
    struct readiness readiness = readiness_of(status);
    bool may_know_why = query->has_token || !*query->api->settings->token_file; /* it names hosts and sessions */
    if (!readiness.is_ready)
        reply_problem(query, REFUSAL_UNAVAILABLE, "%s",
                      may_know_why ? readiness.problem.text : "not ready; send the token to learn why");
    else
        reply_json(query, json_pack("{s:s}", "status", "ready"));
}

const struct route route_status = {
    .path = "/api/v1/status",
    .gather = gather_watches,
    .handle = show_status,
    .summary = "What is being read, and what is missing.",
    .schema = "Status",
};
const struct route route_health = {
    .path = "/healthz",
    .handle = show_health,
    .is_probe = true,
    .summary = "200 while the daemon runs.",
    .schema = "Health",
    .is_public = true,
};
const struct route route_ready = {
    .path = "/readyz",
    .handle = show_readiness,
    .is_probe = true,
    .summary = "200 when attached and caught up, else 503 with the reason.",
    .schema = "Health",
    .is_public = true,
};
