#include "http/exchange.h"

#include "http/routes.h"

static void resume(struct request *request)
{
    struct exchange *exchange = (struct exchange *)request;
    if (!exchange->client->is_waiting) /* the handler could answer at once after all */
        return;
    exchange->client->is_waiting = false;
    MHD_resume_connection(exchange->connection);
    ev_async_send(exchange->board->loop, &exchange->board->has_work);
}

static void on_answered(struct question *question)
{
    /* The exchange may be gone as soon as it is in the inbox. */
    struct switchboard *board = ((struct exchange *)question->context)->board;
    inbox_put(&board->answered, question->context, SIZE_MAX);
    ev_async_send(board->loop, &board->has_work);
}

static bool find_page(struct exchange *exchange)
{
    return (exchange->page = cache_find(&exchange->board->cache, &exchange->request, exchange->version));
}

/* False if the handler has yet to answer. */
static bool make_page(struct exchange *exchange)
{
    struct request *request = &exchange->request;
    if (exchange->page || !request->answer.status)
        return exchange->page;
    exchange->page = page_new(&request->answer);
    if (request->answer.status == MHD_HTTP_OK && request->route->freshness != FRESH_EACH_TIME) {
        request->api->counters->http_renders++;
        cache_store(&exchange->board->cache, request, exchange->version, exchange->page);
    }
    return true;
}

void switchboard_take_answers(struct switchboard *board)
{
    for (struct exchange *exchange; (exchange = inbox_take(&board->answered));) {
        AUTO_UNREF const struct detail *detail = exchange->question.detail;
        board->asking--;
        if (!find_page(exchange)) /* another may have asked the same meanwhile */
            request_handle_detail(&exchange->request, detail);
        if (make_page(exchange))
            resume(&exchange->request);
    }
}

static void handle(struct exchange *exchange)
{
    struct request *request = &exchange->request;
    struct stats *stats = request->api->stats;
    bool has_process = route_has_process(request->route);
    CLEANUP(roster_clear) struct roster roster = has_process ? stats_roster(stats) : (struct roster){ 0 };
    exchange->question = (struct question){ .answered = on_answered, .context = exchange };
    if (has_process && !(request->process = roster_find(&roster, request->path_word))) {
        reply_no_process(request);
    } else if (!request->route->wants_detail) {
        request->route->handle(request);
    } else if (stats_ask(stats, request->process, &exchange->question)) {
        exchange->board->asking++;
    } else {
        request->api->counters->detail_requests_refused++;
        reply_problem(request, MHD_HTTP_TOO_MANY_REQUESTS, "too many requests for detail are waiting; try again");
    }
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
    const struct access *access = &exchange->board->access;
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
    struct switchboard *board = exchange->board;
    struct request *request = &exchange->request;
    if (!exchange->is_dispatched && admit(exchange, method, path)) {
        exchange->version = cache_version(request);
        if (!find_page(exchange))
            handle(exchange);
    }
    exchange->is_dispatched = true;
    if (!make_page(exchange)) {
        exchange->client->is_waiting = true;
        MHD_suspend_connection(exchange->connection);
        return MHD_YES;
    }
    request->api->counters->http_requests++;
    clients_note_progress(&board->clients, exchange->client, exchange->page);
    return response_queue(exchange->connection, request->route, exchange->page, exchange->shared_origin);
}

void exchange_begin(struct exchange *exchange, struct switchboard *board, struct MHD_Connection *connection,
                    struct client *client)
{
    const char *length = request_header(connection, "Content-Length");
    *exchange = (struct exchange){
        .request = { .api = board->api, .resume = resume },
        .board = board,
        .connection = connection,
        .client = client,
        .has_body = (length && !text_equal(length, "0")) || request_header(connection, "Transfer-Encoding"),
    };
}

void exchange_end(struct exchange *exchange)
{
    clients_note_progress(&exchange->board->clients, exchange->client, NULL);
    shared_unref(exchange->page);
    free(exchange->request.answer.body);
}
