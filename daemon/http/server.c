#include "http/server.h"

#include "http/access.h"
#include "http/routes.h"

#include <microhttpd.h>

#define MAX_CONNECTIONS 512
#define IDLE_TIMEOUT_S 30

struct server {
    struct ev_loop *loop;
    const struct api *api;
    struct access access;
    struct MHD_Daemon *daemon;
    ev_io activity;
    ev_timer timeout;
    ev_prepare before_sleep;
};

static enum MHD_Result take_argument(void *request, enum MHD_ValueKind kind, const char *name, const char *text)
{
    (void)kind;
    return !*name || request_take_argument(request, name, text ?: "") ? MHD_YES : MHD_NO;
}

static const char *header(struct MHD_Connection *connection, const char *name)
{
    return MHD_lookup_connection_value(connection, MHD_HEADER_KIND, name);
}

static void dispatch(const struct server *server, struct MHD_Connection *connection, const char *method,
                     const char *path, struct request *request)
{
    char id[64];
    request->route = route_find(path, id, sizeof id);
    if (!access_allows(&server->access, request, header(connection, "Host"), header(connection, "Authorization")))
        return;
    if (!request->route) {
        reply_problem(request, MHD_HTTP_NOT_FOUND, "there is no route %s; the processes are at /api/v1/processes",
                      path);
        return;
    }
    if (!text_equal(method, "GET") && !text_equal(method, "HEAD")) {
        reply_problem(request, MHD_HTTP_METHOD_NOT_ALLOWED, "use GET");
        return;
    }
    request_take_defaults(request);
    MHD_get_connection_values(connection, MHD_GET_ARGUMENT_KIND, take_argument, request);
    if (request->status)
        return;

    CLEANUP(roster_clear) struct roster roster = *id ? stats_roster(server->api->stats) : (struct roster){ 0 };
    if (*id && !(request->process = roster_find(&roster, id)))
        reply_problem(request, MHD_HTTP_NOT_FOUND, "no process has the id %s; an exited one goes after a while", id);
    else
        request->route->handle(request);
}

static enum MHD_Result respond(struct MHD_Connection *connection, const struct request *request)
{
    struct MHD_Response *response =
        must(MHD_create_response_from_buffer(strlen(request->body), request->body, MHD_RESPMEM_MUST_FREE));
    MHD_add_response_header(response, "Content-Type", request->content_type);
    MHD_add_response_header(response, "Cache-Control", "no-cache");
    MHD_add_response_header(response, "X-Content-Type-Options", "nosniff");
    if (request->status == MHD_HTTP_METHOD_NOT_ALLOWED)
        MHD_add_response_header(response, "Allow", "GET, HEAD");
    if (request->status == MHD_HTTP_UNAUTHORIZED)
        MHD_add_response_header(response, "WWW-Authenticate", "Bearer");
    enum MHD_Result result = MHD_queue_response(connection, request->status, response);
    MHD_destroy_response(response);
    return result;
}

static enum MHD_Result on_request(void *context, struct MHD_Connection *connection, const char *path,
                                  const char *method, const char *version, const char *upload, size_t *upload_size,
                                  void **state)
{
    (void)version, (void)upload;
    struct server *server = context;
    /* An answer on the first call closes the connection. That suits only a request with a body, which we never read. */
    const char *length = header(connection, "Content-Length");
    bool has_body = (length && !text_equal(length, "0")) || header(connection, "Transfer-Encoding");
    if (!*state && !has_body) {
        *state = server;
        return MHD_YES;
    }
    *upload_size = 0;
    struct request request = { .api = server->api };
    dispatch(server, connection, method, path, &request);
    return respond(connection, &request);
}

static void on_activity(struct ev_loop *loop, ev_io *watcher, int events)
{
    (void)loop, (void)events;
    MHD_run(((struct server *)watcher->data)->daemon);
}

static void on_timeout(struct ev_loop *loop, ev_timer *watcher, int events)
{
    on_activity(loop, &((struct server *)watcher->data)->activity, events);
}

static void on_before_sleep(struct ev_loop *loop, ev_prepare *watcher, int events)
{
    (void)events;
    struct server *server = watcher->data;
    MHD_UNSIGNED_LONG_LONG milliseconds;
    ev_timer_stop(loop, &server->timeout);
    if (MHD_get_timeout(server->daemon, &milliseconds) == MHD_YES) {
        ev_timer_set(&server->timeout, (double)milliseconds / 1000, 0);
        ev_timer_start(loop, &server->timeout);
    }
}

static void join_loop(struct server *server)
{
    ev_io_init(&server->activity, on_activity, MHD_get_daemon_info(server->daemon, MHD_DAEMON_INFO_EPOLL_FD)->epoll_fd,
               EV_READ);
    ev_init(&server->timeout, on_timeout);
    ev_prepare_init(&server->before_sleep, on_before_sleep);
    server->activity.data = server->timeout.data = server->before_sleep.data = server;
    ev_io_start(server->loop, &server->activity);
    ev_prepare_start(server->loop, &server->before_sleep);
}

struct server *server_start(struct ev_loop *loop, struct settings *settings, const struct api *api, struct error *error)
{
    struct error cause;
    int fd = endpoint_listen(&settings->listen, &cause);
    if (fd < 0) {
        fail(error, "cannot listen on %s: %s; choose another address with --listen",
             endpoint_format(&settings->listen).text, cause.text);
        return NULL;
    }
    struct server *server = must_zalloc(sizeof *server);
    *server = (struct server){ .loop = loop, .api = api };
    if (!access_init(&server->access, settings, fd, error)) {
        close(fd);
        free(server);
        return NULL;
    }
    server->daemon = must(MHD_start_daemon(MHD_USE_EPOLL, 0, NULL, NULL, on_request, server, MHD_OPTION_LISTEN_SOCKET,
                                           fd, MHD_OPTION_CONNECTION_LIMIT, MAX_CONNECTIONS,
                                           MHD_OPTION_CONNECTION_TIMEOUT, IDLE_TIMEOUT_S, MHD_OPTION_END));
    join_loop(server);
    return server;
}

void server_stop(struct server *server)
{
    ev_io_stop(server->loop, &server->activity);
    ev_timer_stop(server->loop, &server->timeout);
    ev_prepare_stop(server->loop, &server->before_sleep);
    MHD_stop_daemon(server->daemon);
    access_clear(&server->access);
    free(server);
}
