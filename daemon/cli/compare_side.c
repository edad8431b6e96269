#include "cli/compare_side.h"

#include "api/routes.h"
#include "cli/compare_life.h"
#include "cli/recording.h"
#include "cli/selection.h"
#include "common/log.h"

/* Whoever answers: one of the first two is set. */
struct informant {
    struct api_client *client;
    const struct api *api;
    const char *name;   /* for messages */
    const char *remedy; /* how to choose a process */
};

static json_t *ask_engine(const struct api *api, const char *path, struct error *error)
{
    CLEANUP(query_clear) struct query query = { .api = api };
    query.route = route_find(api, path, query.path_word, sizeof query.path_word);
    query_take_defaults(&query);
    query_run(&query);
    if (query.reply.refusal) {
        fail(error, "%s", query.reply.problem);
        return NULL;
    }
    return must(json_loadb((const char *)buffer_data(&query.reply.body), query.reply.body.size, 0, NULL));
}

static json_t *ask(const struct informant *informant, const char *path)
{
    struct error error;
    json_t *answer =
        informant->client ? client_get_json(informant->client, path, &error) : ask_engine(informant->api, path, &error);
    if (!answer)
        log_error("%s", error.text);
    return answer;
}

static json_t *ask_view(const struct informant *informant, const json_t *process, const struct route *view)
{
    AUTO_FREE char *path = must_format("%s/%s/%s", route_processes.path, json_text_at(process, "id"), view_name(view));
    return ask(informant, path);
}

static bool add_process(const struct informant *informant, const json_t *process, struct phases *phases)
{
    bool has_jit = json_is_number(json_get_path(process, "totals.jit.methods"));
    json_auto_t *history = ask_view(informant, process, &route_history);
    json_auto_t *jit = history && has_jit ? ask_view(informant, process, &route_jit) : NULL;
    if (!history || (has_jit && !jit))
        return false;
    struct life life = life_from_json(process, history, jit);
    phases_add(phases, &life);
    free(life.rows);
    return true;
}

/* Containers can share a pid, and that does not make them replicas. */
static bool are_replicas(const struct members *members, const char *wanted)
{
    uint64_t pid;
    const struct identity *first = members->items;
    for (const struct identity *other = first + 1; other < first + members->count; other++)
        if (!text_equal(identity_service(other), identity_service(first)) ||
            !text_equal(other->version, first->version))
            return false;
    return members->count == 1 || (*identity_service(first) && !(wanted && text_to_number(wanted, &pid)));
}

static bool choose(const struct informant *informant, const json_t *processes, const char *wanted,
                   struct members *members)
{
    size_t i;
    const json_t *process;
    json_array_foreach(processes, i, process) {
        struct identity identity = identity_from_json(process);
        if (is_selected(&identity, wanted))
            APPEND(members->items, members->count, identity);
    }
    if (members->count && are_replicas(members, wanted))
        return true;

    if (members->count)
        log_error("%s has several processes that are not replicas of one version; %s", informant->name,
                  informant->remedy);
    else if (wanted)
        log_error("%s has no process that fits \"%s\"", informant->name, wanted);
    else
        log_error("%s has no .NET process", informant->name);
    json_array_foreach(processes, i, process) {
        struct identity identity = identity_from_json(process);
        if (!members->count || is_selected(&identity, wanted))
            log_candidate(&identity);
    }
    return false;
}

static bool gather(const struct informant *informant, const char *wanted, struct members *members,
                   struct phases *phases)
{
    json_auto_t *answer = ask(informant, route_processes.path);
    const json_t *process, *processes = json_object_get(answer, "processes");
    if (!answer || !choose(informant, processes, wanted, members))
        return false;
    size_t i;
    json_array_foreach(processes, i, process) {
        struct identity identity = identity_from_json(process);
        if (is_selected(&identity, wanted) && !add_process(informant, process, phases))
            return false;
    }
    return true;
}

bool side_of_daemon(struct api_client *client, const char *wanted, struct members *members, struct phases *phases)
{
    struct informant daemon = { .client = client,
                                .name = client_url(client),
                                .remedy = "give an id or SERVICE@VERSION" };
    return gather(&daemon, wanted, members, phases);
}

bool side_of_recording(const struct configuration *configuration, const char *path, const char *wanted,
                       struct members *members, struct phases *phases)
{
    struct error error;
    struct engine engine = { 0 };
    engine_start(&engine, configuration, NULL);
    struct informant recording = { .api = &engine.api, .name = path, .remedy = "choose with --process" };
    bool is_read = read_recording(&engine, path, &error);
    if (!is_read)
        log_error("%s", error.text);
    bool is_gathered = is_read && gather(&recording, wanted, members, phases);
    engine_stop(&engine);
    return is_gathered;
}
