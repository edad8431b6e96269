/* Heap graphs on request. They go by the pid on this host, since the process need not be traced. */
#include "api/routes.h"
#include "capture/heap/estimate.h"
#include "capture/heap/growth.h"
#include "capture/heap/heap_job.h"
#include "proc/proc.h"

#define HEAP_PATH(name) "/api/v1/heap/{host_pid}/" name

/* 0 after it has refused. */
static uint32_t take_pid(struct query *query)
{
    uint64_t pid;
    if (!text_to_number(query->path_word, &pid) || !pid || pid > INT32_MAX)
        reply_problem(query, REFUSAL_NOT_FOUND, "%s is not a pid", query->path_word);
    else if (!query->api->kept_results)
        reply_problem(query, REFUSAL_NOT_POSSIBLE, "a heap graph comes only from a running process of this host");
    else
        return (uint32_t)pid;
    return 0;
}

static void show_estimate(struct query *query)
{
    uint32_t pid = take_pid(query);
    if (!pid)
        return;
    struct heap_estimate estimate;
    struct error error;
    if (!proc_read_stat(pid, &(struct proc_stat){ 0 }))
        reply_problem(query, REFUSAL_NOT_FOUND, "no process on the daemon's host has the pid %u", pid);
    else if (!heap_estimate(pid, query->api->settings, &estimate, &error))
        reply_problem(query, REFUSAL_NOT_POSSIBLE, "pid %u is no .NET process within reach: %s", pid, error.text);
    else
        reply_json(query, heap_estimate_json(pid, &estimate));
}

static void on_taken(void *context, json_t *result, const char *problem)
{
    struct query *query = context;
    if (problem)
        reply_problem(query, REFUSAL_NOT_POSSIBLE, "cannot take the heap graph: %s", problem);
    else
        query->input = result;
    query->resume(query);
}

/* False after it has refused. */
static bool may_take(struct query *query, uint32_t pid)
{
    struct error error;
    if (!query->has_token)
        reply_problem(query, REFUSAL_FORBIDDEN,
                      "a heap graph can freeze the process for seconds, so it needs a token; set token_file");
    else if (!capturer_is_free_for(query->api->capturer, heap_key_of(pid).text, &error))
        reply_problem(query, REFUSAL_BUSY, "%s", error.text);
    else
        return true;
    return false;
}

static void start_taking(struct query *query)
{
    uint32_t pid = take_pid(query);
    if (pid && may_take(query, pid))
        heap_submit(query->api->capturer, pid, on_taken, query);
    else
        query->resume(query);
}

static void show_taken(struct query *query)
{
    reply_json(query, json_incref(query->input));
}

static void show_latest(struct query *query)
{
    uint32_t pid = take_pid(query);
    if (!pid)
        return;
    json_t *graph = heap_kept(query->api->kept_results, pid, 0);
    if (graph)
        reply_json(query, graph);
    else
        reply_problem(query, REFUSAL_NOT_FOUND, "no heap graph of pid %u is kept", pid);
}

static void show_growth(struct query *query)
{
    uint32_t pid = take_pid(query);
    if (!pid)
        return;
    json_auto_t *before = heap_kept(query->api->kept_results, pid, 1);
    json_auto_t *after = heap_kept(query->api->kept_results, pid, 0);
    if (before && after)
        reply_json(query, heap_growth_json(before, after));
    else
        reply_problem(query, REFUSAL_NOT_FOUND, "it takes two heap graphs of pid %u, and %s is kept", pid,
                      after ? "only one" : "none");
}

const struct route route_heap_estimate = {
    .path = HEAP_PATH("estimate"),
    .handle = show_estimate,
    .summary = "What a heap graph would cost a local .NET process, and whether it would be refused. It takes none.",
    .schema = "HeapEstimate",
};

const struct route route_heap_graph = {
    .path = HEAP_PATH("graph"),
    .start = start_taking,
    .handle = show_taken,
    .summary = "Takes the heap graph of a local .NET process. That forces a full collection, so it needs the token.",
    .schema = "HeapGraph",
    .is_post = true,
};

const struct route route_heap_latest = {
    .path = HEAP_PATH("latest"),
    .handle = show_latest,
    .summary = "The latest heap graph that was taken of the process.",
    .schema = "HeapGraph",
};

const struct route route_heap_growth = {
    .path = HEAP_PATH("growth"),
    .handle = show_growth,
    .summary = "What grew between the latest two heap graphs of the process.",
    .schema = "HeapGrowth",
};
