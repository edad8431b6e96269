#include "http/tls.h"

#include "common/shared.h"

#include <sys/socket.h>
#include <utlist.h>

#define HANDSHAKE_TIMEOUT_S 10.0

struct tls_peer {
    struct tls *tls;
    struct MHD_Connection *connection;
    gnutls_session_t session;
    struct certificate *certificate; /* owned */
    ev_io socket;                    /* active while the connection is suspended */
    ev_timer deadline;
    struct tls_peer *prev, *next; /* `prev` is NULL once the handshake is over */
};

static void resume(struct tls_peer *peer)
{
    if (!ev_is_active(&peer->socket))
        return;
    ev_io_stop(peer->tls->loop, &peer->socket);
    MHD_resume_connection(peer->connection);
}

static void on_socket(struct ev_loop *loop, ev_io *watcher, int events)
{
    (void)events;
    struct tls_peer *peer = watcher->data;
    resume(peer);
    ev_feed_event(loop, peer->tls->has_work, EV_ASYNC);
}

static void on_deadline(struct ev_loop *loop, ev_timer *watcher, int events)
{
    (void)loop, (void)events;
    shutdown(((struct tls_peer *)watcher->data)->socket.fd, SHUT_RDWR); /* the handshake wakes, and fails */
}

struct tls_peer *tls_peer_new(struct tls *tls, struct MHD_Connection *connection)
{
    if (!tls->certificate)
        return NULL;
    struct tls_peer *peer = must_zalloc(sizeof *peer);
    peer->tls = tls;
    peer->connection = connection;
    peer->session = MHD_get_connection_info(connection, MHD_CONNECTION_INFO_GNUTLS_SESSION)->tls_session;
    peer->certificate = shared_ref(tls->certificate);
    gnutls_credentials_set(peer->session, GNUTLS_CRD_CERTIFICATE, peer->certificate->credentials);

    int fd = MHD_get_connection_info(connection, MHD_CONNECTION_INFO_CONNECTION_FD)->connect_fd;
    ev_io_init(&peer->socket, on_socket, fd, EV_READ);
    ev_timer_init(&peer->deadline, on_deadline, HANDSHAKE_TIMEOUT_S, 0);
    peer->socket.data = peer->deadline.data = peer;
    ev_timer_start(tls->loop, &peer->deadline);
    DL_APPEND(tls->handshaking, peer);
    return peer;
}

static void end_handshake(struct tls_peer *peer)
{
    ev_io_stop(peer->tls->loop, &peer->socket);
    ev_timer_stop(peer->tls->loop, &peer->deadline);
    DL_DELETE(peer->tls->handshaking, peer);
    peer->prev = NULL;
}

void tls_peer_free(struct tls_peer *peer)
{
    if (!peer)
        return;
    if (peer->prev)
        end_handshake(peer);
    gnutls_credentials_clear(peer->session);
    shared_unref(peer->certificate);
    free(peer);
}

static bool is_established(gnutls_session_t session)
{
    char *description = gnutls_session_get_desc(session);
    bool has_one = description;
    gnutls_free(description);
    return has_one;
}

void tls_suspend_handshakes(struct tls *tls)
{
    struct tls_peer *peer, *next;
    DL_FOREACH_SAFE(tls->handshaking, peer, next) {
        if (ev_is_active(&peer->socket))
            continue;
        if (is_established(peer->session)) {
            end_handshake(peer);
            continue;
        }
        MHD_suspend_connection(peer->connection);
        ev_io_set(&peer->socket, peer->socket.fd, gnutls_record_get_direction(peer->session) ? EV_WRITE : EV_READ);
        ev_io_start(tls->loop, &peer->socket);
    }
}

void tls_resume_handshakes(struct tls *tls)
{
    struct tls_peer *peer;
    DL_FOREACH(tls->handshaking, peer)
        resume(peer);
}
