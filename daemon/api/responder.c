#include "api/responder.h"

#include "api/api_copy.h"
#include "api/routes.h"
#include "common/hash.h"

#include <microhttpd.h>

struct job {
    struct query query; /* owns the texts of its arguments */
    struct api_copy copy;
};

static const unsigned statuses[] = {
    [REFUSAL_NONE] = MHD_HTTP_OK,
    [REFUSAL_BAD_QUERY] = MHD_HTTP_BAD_REQUEST,
    [REFUSAL_FORBIDDEN] = MHD_HTTP_FORBIDDEN,
    [REFUSAL_NOT_FOUND] = MHD_HTTP_NOT_FOUND,
    [REFUSAL_NOT_POSSIBLE] = MHD_HTTP_CONFLICT,
    [REFUSAL_BUSY] = MHD_HTTP_TOO_MANY_REQUESTS,
    [REFUSAL_UNAVAILABLE] = MHD_HTTP_SERVICE_UNAVAILABLE,
};

/* Takes over the body. */
static struct answer answer_from(struct reply *reply)
{
    unsigned status = statuses[reply->refusal];
    if (reply->bad_parameter)
        return problem_answer(status, reply->problem, "parameter", reply->bad_parameter);
    if (reply->needs_profile)
        return problem_answer(status, reply->problem, "needs_profile", reply->needs_profile);
    if (reply->refusal)
        return problem_answer(status, reply->problem, NULL, NULL);
    struct buffer body = reply->body;
    reply->body = (struct buffer){ 0 };
    return (struct answer){ status,           reply->content_type, (char *)body.block, body.size,
                            reply->text_size, reply->file_name,    reply->caveat };
}

static void resume(struct query *query)
{
    struct request *request = query->context;
    bool has_replied = query->reply.refusal || query->reply.content_type;
    if (has_replied)
        request->answer = answer_from(&query->reply);
    request->resume(request);
}

static void open_request(const void *api, struct request *request, const char *method, const char *path)
{
    struct query *query = request->state = must_zalloc(sizeof *query);
    *query = (struct query){ .api = api, .resume = resume, .context = request };
    query->route = route_find(api, path, query->path_word, sizeof query->path_word);
    if (!query->route)
        return;
    const struct route *route = query->route;
    request->resource = (struct resource){ route, route->is_post, route->is_public, route->on_delete };
    if (route->on_delete && text_equal(method, "DELETE"))
        query->route = route->on_delete;
    query_take_defaults(query);
}

static void close_request(struct request *request)
{
    query_clear(request->state);
    free(request->state);
    request->state = NULL;
}

static bool take_argument(struct request *request, const char *name, const char *text)
{
    struct query *query = request->state;
    if (query_take_argument(query, name, text))
        return true;
    request->answer = answer_from(&query->reply);
    return false;
}

static void begin(struct request *request)
{
    struct query *query = request->state;
    query->has_token = request->has_token;
    if (query->route->start) {
        query_start(query);
        return;
    }
    if (query->route->is_probe)
        query_run(query);
    resume(query);
}

static uint64_t version_of(const struct query *query)
{
    const struct api *api = query->api;
    enum freshness freshness = query->route->freshness;
    if (freshness == FRESH_EACH_TIME || freshness == FRESH_FOR_GOOD)
        return 0;
    if (freshness == FRESH_PER_SNAPSHOT)
        return stats_generation(api->stats);
    AUTO_UNREF const struct ingest_status *status = ingest_status(api->ingest);
    return stats_generation(api->stats) + alert_list_counters(api->alerts).generation + status->taken_ns +
           api->self_watch->checked_ns;
}

static uint64_t url_of(const struct query *query)
{
    uint64_t seed = hash_seed + (uintptr_t)query->route + query->has_token;
    uint64_t key = XXH3_64bits_withSeed(query->path_word, strlen(query->path_word), seed);
    for (size_t i = 0; i < MAX_PARAMETERS && query->route->parameters[i]; i++) {
        const char *text = query->arguments[i].text;
        size_t size = text ? strlen(text) + 1 : 0; /* with its end, so that an empty text differs from none */
        key = XXH3_64bits_withSeed(text ?: "", size, key);
    }
    return key;
}

static struct cache_key cache_key_of(const struct request *request)
{
    const struct query *query = request->state;
    enum freshness freshness = query->route->freshness;
    return (struct cache_key){
        .is_kept = freshness != FRESH_EACH_TIME, .url = url_of(query), .version = version_of(query), .series = freshness
    };
}

static void *new_job(const struct request *request)
{
    struct query *query = request->state;
    struct job *job = must_zalloc(sizeof *job);
    job->query = *query;
    job->query.api = api_copy_from(&job->copy, query->api);
    job->query.input = query->route->gather ? query->route->gather(query) : query->input;
    query->input = NULL; /* so that no JSON value is shared with the render thread */
    job->query.resume = NULL;
    for (size_t i = 0; i < MAX_PARAMETERS; i++)
        if (query->arguments[i].text)
            job->query.arguments[i].text = must_strdup(query->arguments[i].text);
    return job;
}

static struct answer run_job(void *context, claim_function *claim, void *claim_context)
{
    struct job *job = context;
    job->query.claim = claim;
    job->query.context = claim_context;
    query_run(&job->query);
    return answer_from(&job->query.reply);
}

static void free_job(void *context)
{
    struct job *job = context;
    for (size_t i = 0; i < MAX_PARAMETERS; i++)
        free((char *)job->query.arguments[i].text);
    query_clear(&job->query);
    free(job);
}

struct responder api_responder(const struct api *api)
{
    return (struct responder){
        .context = api,
        .hint = "the processes are at /api/v1/processes",
        .open = open_request,
        .close = close_request,
        .take_argument = take_argument,
        .begin = begin,
        .cache_key = cache_key_of,
        .new_job = new_job,
        .run_job = run_job,
        .free_job = free_job,
    };
}
