#include "http/server.h"

#include "common/log.h"
#include "http/exchange.h"
#include "http/tls.h"

#include <arpa/inet.h>
#include <limits.h>

#define SPARE_CONNECTIONS 32 /* for those that are evicted and not closed yet */
#define IDLE_TIMEOUT_S 30
#define CONNECTION_MEMORY (32 * KIB) /* holds the request's line and headers, and the answer's headers */
#define TLS_VERSIONS "NORMAL:-VERS-TLS1.0:-VERS-TLS1.1"

struct server {
    struct exchange_context shared;
    struct tls tls;
    struct MHD_Daemon *daemon;
    bool is_loopback;
    char url[300];
    ev_io activity;
    ev_timer timeout;
    ev_prepare before_sleep;
};

struct connection_state {
    struct client client;
    struct exchange exchange;
    struct tls_peer *peer; /* owned */
};

static enum MHD_Result on_request(void *context, struct MHD_Connection *connection, const char *path,
                                  const char *method, const char *version, const char *upload, size_t *upload_size,
                                  void **exchange)
{
    (void)version, (void)upload;
    struct server *server = context;
    *upload_size = 0;
    if (*exchange)
        return exchange_run(*exchange, method, path);
    struct connection_state *state =
        MHD_get_connection_info(connection, MHD_CONNECTION_INFO_SOCKET_CONTEXT)->socket_context;
    *exchange = &state->exchange;
    exchange_begin(*exchange, &server->shared, connection, &state->client);

    /* An answer on the first call closes the connection. That suits only a request with a body, which we never read. */
    return state->exchange.has_body ? exchange_run(*exchange, method, path) : MHD_YES;
}

static void on_completed(void *context, struct MHD_Connection *connection, void **exchange,
                         enum MHD_RequestTerminationCode how)
{
    (void)context, (void)connection, (void)how;
    if (*exchange)
        exchange_end(*exchange);
    *exchange = NULL;
}

static void on_connection(void *context, struct MHD_Connection *connection, void **ours,
                          enum MHD_ConnectionNotificationCode what)
{
    struct server *server = context;
    struct connection_state *state = *ours;
    if (what == MHD_CONNECTION_NOTIFY_STARTED) {
        state = *ours = must_zalloc(sizeof *state);
        state->peer = tls_peer_new(&server->tls, connection);
        clients_add(&server->shared.clients, &state->client,
                    MHD_get_connection_info(connection, MHD_CONNECTION_INFO_CONNECTION_FD)->connect_fd);
    } else {
        clients_remove(&server->shared.clients, &state->client);
        tls_peer_free(state->peer);
        free(state);
    }
}

/* The only word of a request that libmicrohttpd refuses by itself. Nothing is logged, or any client could fill the log.
 */
static void on_library_message(void *counters, const char *format, va_list arguments)
{
    (void)arguments;
    ((struct http_counters *)counters)->http_malformed += text_starts_with(format, "Error processing request");
}

static void on_activity(struct ev_loop *loop, ev_io *watcher, int events)
{
    (void)loop, (void)events;
    struct server *server = watcher->data;
    MHD_run(server->daemon);
    tls_suspend_handshakes(&server->tls);
}

static void on_timeout(struct ev_loop *loop, ev_timer *watcher, int events)
{
    on_activity(loop, &((struct server *)watcher->data)->activity, events);
}

static void on_work(struct ev_loop *loop, ev_async *watcher, int events)
{
    struct server *server = watcher->data;
    dispatcher_work(server->shared.dispatcher);
    on_activity(loop, &server->activity, events);
    dispatcher_grant(server->shared.dispatcher);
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
    struct exchange_context *shared = &server->shared;
    ev_io_init(&server->activity, on_activity, MHD_get_daemon_info(server->daemon, MHD_DAEMON_INFO_EPOLL_FD)->epoll_fd,
               EV_READ);
    ev_init(&server->timeout, on_timeout);
    ev_prepare_init(&server->before_sleep, on_before_sleep);
    ev_async_init(&shared->has_work, on_work);
    server->activity.data = server->timeout.data = server->before_sleep.data = shared->has_work.data = server;
    ev_io_start(shared->loop, &server->activity);
    ev_prepare_start(shared->loop, &server->before_sleep);
    ev_async_start(shared->loop, &shared->has_work);
    shared->dispatcher =
        dispatcher_new(shared->loop, &shared->has_work, &shared->clients, &shared->responder, shared->counters);
}

void server_free(struct server *server)
{
    access_clear(&server->shared.access);
    shared_unref(server->tls.certificate);
    free(server);
}

static void start_daemon(struct server *server, int fd)
{
    const struct certificate *certificate = server->tls.certificate;
    struct MHD_OptionItem options[] = {
        { MHD_OPTION_EXTERNAL_LOGGER, (intptr_t)on_library_message, server->shared.counters },
        { MHD_OPTION_LISTEN_SOCKET, fd, NULL },
        { MHD_OPTION_CONNECTION_LIMIT, (intptr_t)(server->shared.clients.limit + SPARE_CONNECTIONS), NULL },
        { MHD_OPTION_CONNECTION_MEMORY_LIMIT, CONNECTION_MEMORY, NULL },
        { MHD_OPTION_CONNECTION_TIMEOUT, IDLE_TIMEOUT_S, NULL },
        { MHD_OPTION_NOTIFY_COMPLETED, (intptr_t)on_completed, NULL },
        { MHD_OPTION_NOTIFY_CONNECTION, (intptr_t)on_connection, server },
        { certificate ? MHD_OPTION_HTTPS_PRIORITIES : MHD_OPTION_END, 0, TLS_VERSIONS },
        { MHD_OPTION_HTTPS_MEM_CERT, 0, certificate ? certificate->chain.data : NULL },
        { MHD_OPTION_HTTPS_MEM_KEY, 0, certificate ? certificate->key.data : NULL },
        { MHD_OPTION_END, 0, NULL },
    };
    unsigned flags = MHD_USE_EPOLL | MHD_ALLOW_SUSPEND_RESUME | MHD_USE_ERROR_LOG | (certificate ? MHD_USE_TLS : 0);
    server->daemon =
        must(MHD_start_daemon(flags, 0, NULL, NULL, on_request, server, MHD_OPTION_ARRAY, options, MHD_OPTION_END));
    join_loop(server);
}

static void warn_if_exposed(const struct server *server)
{
    if (server->is_loopback)
        return;
    if (!server->shared.access.token)
        log_warning("anyone who can reach %s may use it without a token", server->url);
    else if (!server->tls.certificate)
        log_warning("the token crosses the network in the clear; set --tls-certificate-file and --tls-key-file");
}

struct server *server_start(struct ev_loop *loop, const struct settings *settings, struct responder responder,
                            struct http_counters *counters, struct error *error)
{
    struct endpoint address = settings->listen;
    struct error cause;
    int fd = endpoint_listen(&address, &cause);
    if (fd < 0) {
        fail(error, "cannot listen on %s: %s; choose another address with --listen", endpoint_format(&address).text,
             cause.text);
        return NULL;
    }
    struct server *server = must_zalloc(sizeof *server);
    server->shared = (struct exchange_context){
        .loop = loop,
        .responder = responder,
        .counters = counters,
        .clients = { .limit = settings->max_connections, .evictions = &counters->http_connections_evicted },
    };
    server->tls = (struct tls){ .loop = loop, .has_work = &server->shared.has_work };
    server->is_loopback = socket_is_loopback(fd);
    if (!server_reload(server, settings, error)) {
        close(fd);
        server_free(server);
        return NULL;
    }
    if (text_equal(address.host, "0.0.0.0") || text_equal(address.host, "::"))
        gethostname(address.host, HOST_NAME_MAX);
    FORMAT(server->url, "http%s://%s", server->tls.certificate ? "s" : "", endpoint_format(&address).text);
    warn_if_exposed(server);
    start_daemon(server, fd);
    return server;
}

const char *server_url(const struct server *server)
{
    return server->url;
}

bool server_reload(struct server *server, const struct settings *settings, struct error *error)
{
    struct access access;
    struct certificate *certificate;
    if (!access_init(&access, settings, server->is_loopback, error) ||
        !certificate_load(settings, &certificate, error)) {
        access_clear(&access);
        return false;
    }
    shared_unref(server->tls.certificate);
    server->tls.certificate = certificate;
    access_clear(&server->shared.access);
    server->shared.access = access;
    if (server->shared.dispatcher)
        dispatcher_forget_answers(server->shared.dispatcher);
    return true;
}

/* A name is given the benefit of the doubt: only binding tells. */
static bool may_be_loopback(const char *host)
{
    struct in_addr v4;
    struct in6_addr v6;
    if (inet_pton(AF_INET, host, &v4) == 1)
        return ntohl(v4.s_addr) >> 24 == IN_LOOPBACKNET;
    if (inet_pton(AF_INET6, host, &v6) == 1)
        return IN6_IS_ADDR_LOOPBACK(&v6);
    return true;
}

bool server_check(const struct settings *settings, struct error *error)
{
    struct server *server = must_zalloc(sizeof *server);
    server->is_loopback = may_be_loopback(settings->listen.host);
    bool is_good = server_reload(server, settings, error);
    server_free(server);
    return is_good;
}

void server_stop(struct server *server)
{
    struct exchange_context *shared = &server->shared;
    dispatcher_wind_down(shared->dispatcher);
    do { /* no connection may be left suspended, and a capture that was cut short is still sent */
        usleep(1000);
        on_work(shared->loop, &shared->has_work, EV_ASYNC);
    } while (!dispatcher_is_idle(shared->dispatcher));
    ev_io_stop(shared->loop, &server->activity);
    ev_timer_stop(shared->loop, &server->timeout);
    ev_prepare_stop(shared->loop, &server->before_sleep);
    tls_resume_handshakes(&server->tls);
    MHD_stop_daemon(server->daemon);
    dispatcher_free(shared->dispatcher);
    shared->dispatcher = NULL;
    ev_async_stop(shared->loop, &shared->has_work);
}
