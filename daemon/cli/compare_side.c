#include "cli/compare_side.h"

#include "api/compare/life.h"
#include "api/routes.h"
#include "cli/recording.h"
#include "cli/selection.h"
#include "common/log.h"

struct supplier {
    struct informant informant;
    const char *name;   /* for messages */
    const char *remedy; /* how to choose a process */
};

static json_t *ask_daemon(void *client, const struct route *route, const char *id, struct error *error)
{
    AUTO_FREE char *path =
        *id ? must_format("%s/%s/%s", route_processes.path, id, view_name(route)) : must_strdup(route->path);
    return client_get_json(client, path, error);
}

static bool choose(const struct supplier *supplier, const json_t *processes, const char *wanted,
                   struct members *members)
{
    size_t i;
    const json_t *process;
    json_array_foreach(processes, i, process) {
        struct identity identity = identity_from_json(process);
        if (is_selected(&identity, wanted))
            APPEND(members->items, members->count, identity);
    }
    if (members->count && members_are_replicas(members, wanted))
        return true;

    if (members->count)
        log_error("%s has several processes that are not replicas of one version; %s", supplier->name,
                  supplier->remedy);
    else if (wanted)
        log_error("%s has no process that fits \"%s\"", supplier->name, wanted);
    else
        log_error("%s has no .NET process", supplier->name);
    json_array_foreach(processes, i, process) {
        struct identity identity = identity_from_json(process);
        if (!members->count || is_selected(&identity, wanted))
            log_candidate(&identity);
    }
    return false;
}

static bool log_failure(const struct error *error)
{
    log_error("%s", error->text);
    return false;
}

static bool gather(const struct supplier *supplier, const char *wanted, struct members *members, struct phases *phases)
{
    struct error error;
    json_auto_t *answer = supplier->informant.ask(supplier->informant.context, &route_processes, "", &error);
    if (!answer)
        return log_failure(&error);
    const json_t *process, *processes = json_object_get(answer, "processes");
    if (!choose(supplier, processes, wanted, members))
        return false;
    size_t i;
    json_array_foreach(processes, i, process) {
        struct identity identity = identity_from_json(process);
        if (is_selected(&identity, wanted) && !side_add_process(&supplier->informant, process, phases, &error))
            return log_failure(&error);
    }
    return true;
}

bool side_of_daemon(struct api_client *client, const char *wanted, struct members *members, struct phases *phases)
{
    struct supplier daemon = { { ask_daemon, client }, client_url(client), "give an id or SERVICE@VERSION" };
    return gather(&daemon, wanted, members, phases);
}

bool side_of_recording(const struct configuration *configuration, const char *path, const char *wanted,
                       struct members *members, struct phases *phases)
{
    struct error error;
    struct engine engine = { 0 };
    engine_start(&engine, configuration, NULL);
    struct supplier recording = { informant_of(&engine.api), path, "choose with --process" };
    bool is_gathered =
        read_recording(&engine, path, &error) ? gather(&recording, wanted, members, phases) : log_failure(&error);
    engine_stop(&engine);
    return is_gathered;
}
