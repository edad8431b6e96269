#include "http/exchange.h"

#include "api/routes.h"

static void take_answer(struct exchange *exchange, struct prepared_answer *prepared)
{
    struct exchange_context *shared = exchange->shared;
    exchange->prepared = shared_ref(prepared);
    clients_note_progress(&shared->clients, exchange->client, prepared);
    json_decref(exchange->request.input);
    exchange->request.input = NULL;
    if (!exchange->client->is_waiting)
        return;
    exchange->client->is_waiting = false;
    MHD_resume_connection(exchange->connection);
    ev_async_send(shared->loop, &shared->has_work);
}

static void on_delivery(struct order *order, struct prepared_answer *prepared)
{
    take_answer((struct exchange *)order->request, prepared);
}

/* The answers that the main thread gives are too short to compress. */
static void take_own_answer(struct exchange *exchange)
{
    AUTO_UNREF struct prepared_answer *prepared = prepared_answer_new(&exchange->request.answer);
    take_answer(exchange, prepared);
}

/* Takes the answer if there is one, and else leaves it to the render thread. */
static void resume(struct request *request)
{
    struct exchange *exchange = (struct exchange *)request;
    if (request->answer.status) {
        take_own_answer(exchange);
        return;
    }
    exchange->order = (struct order){ .request = request,
                                      .client = exchange->client,
                                      .wants_gzip = request_takes_gzip(exchange->connection),
                                      .deliver = on_delivery };
    dispatcher_submit(exchange->shared->dispatcher, &exchange->order);
}

static bool lacks_process(const struct request *request)
{
    if (!route_has_process(request->route))
        return false;
    CLEANUP(roster_clear) struct roster roster = stats_roster(request->api->stats);
    return !roster_find(&roster, request->path_word);
}

static void handle(struct request *request)
{
    const struct route *route = request->route;
    if (route->start && !lacks_process(request)) {
        route->start(request);
        return;
    }
    if (route->start)
        reply_no_process(request);
    else if (route->is_probe)
        route->handle(request);
    resume(request);
}

static enum MHD_Result take_argument(void *request, enum MHD_ValueKind kind, const char *name, const char *text)
{
    (void)kind;
    return !*name || request_take_argument(request, name, text ?: "") ? MHD_YES : MHD_NO;
}

/* False after it has answered. */
static bool admit(struct exchange *exchange, const char *method, const char *path)
{
    struct request *request = &exchange->request;
    struct MHD_Connection *connection = exchange->connection;
    const struct access *access = &exchange->shared->access;
    struct credentials credentials = { request_header(connection, "Host"), request_header(connection, "Authorization"),
                                       request_header(connection, "Origin"),
                                       request_header(connection, "Sec-Fetch-Site") };
    route_request(request, path);
    const struct route *route = request->route;
    exchange->shared_origin = access_shares_with(access, credentials.origin) ? credentials.origin : NULL;
    if (exchange->shared_origin && text_equal(method, "OPTIONS")) {
        reply_buffer(request, "text/plain", &(struct buffer){ 0 }); /* a browser asks before it sends the token */
        request->answer.status = MHD_HTTP_NO_CONTENT;
    } else if (!access_allows(access, request, &credentials)) {
        request->api->counters->http_refused++;
    } else if (!route) {
        reply_problem(request, MHD_HTTP_NOT_FOUND, "there is no route %s; the processes are at /api/v1/processes",
                      path);
    } else if (route->is_post ? !text_equal(method, "POST")
                              : !text_equal(method, "GET") && !text_equal(method, "HEAD")) {
        reply_problem(request, MHD_HTTP_METHOD_NOT_ALLOWED, "use %s", route->is_post ? "POST" : "GET");
    } else if (exchange->has_body) {
        request->api->counters->http_malformed++;
        reply_problem(request, MHD_HTTP_CONTENT_TOO_LARGE, "no route takes a body; put the parameters in the URL");
    } else {
        request_take_defaults(request);
        MHD_get_connection_values(connection, MHD_GET_ARGUMENT_KIND, take_argument, request);
    }
    return !request->answer.status;
}

enum MHD_Result exchange_run(struct exchange *exchange, const char *method, const char *path)
{
    struct request *request = &exchange->request;
    if (!exchange->is_dispatched) {
        exchange->is_dispatched = true;
        if (admit(exchange, method, path))
            handle(request);
        else
            take_own_answer(exchange);
    }
    if (!exchange->prepared) {
        exchange->client->is_waiting = true;
        MHD_suspend_connection(exchange->connection);
        return MHD_YES;
    }
    request->api->counters->http_requests++;
    return response_queue(exchange->connection, request->route, exchange->prepared, exchange->shared_origin);
}

void exchange_begin(struct exchange *exchange, struct exchange_context *shared, struct MHD_Connection *connection,
                    struct client *client)
{
    const char *length = request_header(connection, "Content-Length");
    *exchange = (struct exchange){
        .request = { .api = shared->api, .resume = resume },
        .shared = shared,
        .connection = connection,
        .client = client,
        .has_body = (length && !text_equal(length, "0")) || request_header(connection, "Transfer-Encoding"),
    };
}

void exchange_end(struct exchange *exchange)
{
    clients_note_progress(&exchange->shared->clients, exchange->client, NULL);
    shared_unref(exchange->prepared);
}
