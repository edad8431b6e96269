#include "http/exchange.h"

static void take_answer(struct exchange *exchange, struct prepared_answer *prepared)
{
    struct exchange_context *shared = exchange->shared;
    exchange->prepared = shared_ref(prepared);
    clients_note_progress(&shared->clients, exchange->client, prepared);
    shared->responder.close(&exchange->request);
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

static enum MHD_Result take_argument(void *context, enum MHD_ValueKind kind, const char *name, const char *text)
{
    (void)kind;
    struct exchange *exchange = context;
    if (!*name)
        return MHD_YES;
    bool is_taken = exchange->shared->responder.take_argument(&exchange->request, name, text ?: "");
    return is_taken ? MHD_YES : MHD_NO;
}

static bool allows_method(struct resource resource, const char *method)
{
    if (resource.is_post)
        return text_equal(method, "POST") || (resource.takes_delete && text_equal(method, "DELETE"));
    return text_equal(method, "GET") || text_equal(method, "HEAD");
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
    exchange->shared_origin = access_shares_with(access, credentials.origin) ? credentials.origin : NULL;
    if (exchange->shared_origin && text_equal(method, "OPTIONS")) {
        /* A browser asks before it sends the token. */
        request->answer = (struct answer){ .status = MHD_HTTP_NO_CONTENT, .content_type = "text/plain" };
    } else if (!access_allows(access, request, &credentials)) {
        exchange->shared->counters->http_refused++;
    } else if (!request->resource.id) {
        request_refuse(request, MHD_HTTP_NOT_FOUND, "there is no route %s; %s", path, exchange->shared->responder.hint);
    } else if (!allows_method(request->resource, method)) {
        request_refuse(request, MHD_HTTP_METHOD_NOT_ALLOWED, "use %s", request->resource.is_post ? "POST" : "GET");
    } else if (exchange->has_body) {
        exchange->shared->counters->http_malformed++;
        request_refuse(request, MHD_HTTP_CONTENT_TOO_LARGE, "no route takes a body; put the parameters in the URL");
    } else {
        MHD_get_connection_values(connection, MHD_GET_ARGUMENT_KIND, take_argument, exchange);
    }
    return !request->answer.status;
}

enum MHD_Result exchange_run(struct exchange *exchange, const char *method, const char *path)
{
    struct request *request = &exchange->request;
    if (!exchange->is_dispatched) {
        exchange->is_dispatched = true;
        const struct responder *responder = &exchange->shared->responder;
        responder->open(responder->context, request, method, path);
        if (admit(exchange, method, path))
            responder->begin(request);
        else
            take_own_answer(exchange);
    }
    if (!exchange->prepared) {
        exchange->client->is_waiting = true;
        MHD_suspend_connection(exchange->connection);
        return MHD_YES;
    }
    exchange->shared->counters->http_requests++;
    return response_queue(exchange->connection, request->resource, exchange->prepared, exchange->shared_origin);
}

void exchange_begin(struct exchange *exchange, struct exchange_context *shared, struct MHD_Connection *connection,
                    struct client *client)
{
    const char *length = request_header(connection, "Content-Length");
    *exchange = (struct exchange){
        .request = { .resume = resume },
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
