#include "api/compare/side.h"

#include "api/compare/life.h"
#include "api/routes.h"

static json_t *ask_api(void *api, const struct route *route, const char *id, struct error *error)
{
    CLEANUP(query_clear) struct query query = { .api = api, .route = route };
    FORMAT(query.path_word, "%s", id);
    query_take_defaults(&query);
    query_run(&query);
    if (query.reply.refusal) {
        fail(error, "%s", query.reply.problem);
        return NULL;
    }
    return must(json_loadb((const char *)buffer_data(&query.reply.body), query.reply.body.size, 0, NULL));
}

struct informant informant_of(const struct api *api)
{
    return (struct informant){ ask_api, (void *)api };
}

/* Containers can share a pid, and that does not make them replicas. */
bool members_are_replicas(const struct members *members, const char *wanted)
{
    uint64_t pid;
    const struct identity *first = members->items;
    for (const struct identity *other = first + 1; other < first + members->count; other++)
        if (!text_equal(identity_service(other), identity_service(first)) ||
            !text_equal(other->version, first->version))
            return false;
    return members->count == 1 || (*identity_service(first) && !(wanted && text_to_number(wanted, &pid)));
}

bool side_add_process(const struct informant *informant, const json_t *process, struct phases *phases,
                      struct error *error)
{
    const char *id = json_text_at(process, "id");
    bool has_jit = json_is_number(json_get_path(process, "totals.jit.methods"));
    json_auto_t *history = informant->ask(informant->context, &route_history, id, error);
    json_auto_t *jit = history && has_jit ? informant->ask(informant->context, &route_jit, id, error) : NULL;
    if (!history || (has_jit && !jit))
        return false;
    struct life life = life_from_json(process, history, jit);
    phases_add(phases, &life);
    free(life.rows);
    return true;
}
