/* A TCP host and port.
 *
 * An endpoint is a plain value. The caller closes the sockets that it gets. Any thread may call these, but those that
 * resolve a name can block for as long as the resolver does.
 */
#pragma once

#include "common/base.h"

struct endpoint {
    char host[256]; /* a name or an address, without brackets */
    uint16_t port;
};

struct endpoint_text {
    char text[272];
};

/* "HOST:PORT" or "[V6]:PORT". The port may be left out if there is a default. */
bool endpoint_parse(const char *text, uint16_t default_port, struct endpoint *ret);
struct endpoint_text endpoint_format(const struct endpoint *endpoint);

/* These resolve and block. They return a non-blocking socket, or -1 with the reason. */
int endpoint_connect(const struct endpoint *endpoint, uint64_t timeout_ns, struct error *error);
int endpoint_listen(struct endpoint *endpoint, struct error *error); /* fills in a port that was 0 */

/* Whether connecting to it stays on this host, as far as that is plain without resolving a name. */
bool endpoint_is_loopback(const struct endpoint *endpoint);

/* Whether a socket is bound to an address that only this host can reach. */
bool socket_is_loopback(int fd);
