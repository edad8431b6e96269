/* What libmicrohttpd lacks for TLS: a certificate that can be renewed, and handshakes that wait without spinning.
 *
 * With epoll, 0.9.75 retries an unfinished handshake without pause, at the cost of a whole CPU until the client's next
 * message comes. So such a connection is suspended while libev watches its socket. The server owns the struct and its
 * peers. Only the main thread uses them. */
#pragma once

#include "http/certificate.h"

#include <ev.h>
#include <microhttpd.h>

/* Set the first two, and zero the rest. */
struct tls {
    struct ev_loop *loop;
    ev_async *has_work;              /* is sent when a connection is resumed */
    struct certificate *certificate; /* owned; for new connections; NULL without TLS */
    struct tls_peer *handshaking;
};

/* For a connection that has just been accepted. NULL without TLS. */
struct tls_peer *tls_peer_new(struct tls *tls, struct MHD_Connection *connection);
void tls_peer_free(struct tls_peer *peer); /* accepts NULL */

/* After each run of libmicrohttpd. */
void tls_suspend_handshakes(struct tls *tls);

/* Before it stops. */
void tls_resume_handshakes(struct tls *tls);
