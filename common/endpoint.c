#include "common/endpoint.h"

#include "common/clock.h"
#include "common/text.h"

#include <arpa/inet.h>
#include <errno.h>
#include <fnmatch.h>
#include <netdb.h>
#include <poll.h>
#include <sys/socket.h>

bool endpoint_parse(const char *text, uint16_t default_port, struct endpoint *ret)
{
    bool bracketed = *text == '[';
    const char *host = text + bracketed;
    size_t length = strcspn(host, bracketed ? "]" : ":/ ");
    if (length == 0 || length >= sizeof ret->host || (bracketed && host[length] != ']'))
        return false;

    const char *rest = host + length + bracketed;
    uint64_t port = default_port;
    if (*rest ? *rest != ':' || !text_to_number(rest + 1, &port) || port > UINT16_MAX : !default_port)
        return false;
    *ret = (struct endpoint){ .port = (uint16_t)port };
    memcpy(ret->host, host, length);
    return true;
}

struct endpoint_text endpoint_format(const struct endpoint *endpoint)
{
    struct endpoint_text out;
    FORMAT(out.text, strchr(endpoint->host, ':') ? "[%s]:%u" : "%s:%u", endpoint->host, endpoint->port);
    return out;
}

static bool try_connect(int fd, const struct addrinfo *address, uint64_t timeout_ns)
{
    if (connect(fd, address->ai_addr, address->ai_addrlen) < 0 && errno != EINPROGRESS)
        return false;
    int result = ETIMEDOUT;
    struct pollfd writable = { .fd = fd, .events = POLLOUT };
    if (poll(&writable, 1, (int)(timeout_ns / MILLISECOND)) > 0)
        getsockopt(fd, SOL_SOCKET, SO_ERROR, &result, &(socklen_t){ sizeof result });
    errno = result;
    return result == 0;
}

static bool try_listen(int fd, const struct addrinfo *address, uint64_t timeout_ns)
{
    (void)timeout_ns;
    setsockopt(fd, SOL_SOCKET, SO_REUSEADDR, &(int){ 1 }, sizeof(int));
    return bind(fd, address->ai_addr, address->ai_addrlen) == 0 && listen(fd, SOMAXCONN) == 0;
}

static int first_that_works(const struct endpoint *endpoint, bool (*try)(int, const struct addrinfo *, uint64_t),
                            uint64_t timeout_ns, struct error *error)
{
    char port[8];
    FORMAT(port, "%u", endpoint->port);
    struct addrinfo *addresses, hints = { .ai_socktype = SOCK_STREAM, .ai_flags = AI_NUMERICSERV };
    int r = getaddrinfo(endpoint->host, port, &hints, &addresses);
    if (r != 0) {
        fail(error, "%s", gai_strerror(r));
        return -1;
    }
    int fd = -1;
    for (const struct addrinfo *address = addresses; address; address = address->ai_next) {
        fd = socket(address->ai_family, SOCK_STREAM | SOCK_NONBLOCK | SOCK_CLOEXEC, 0);
        if (fd >= 0 && try(fd, address, timeout_ns))
            break;
        fail(error, "%m");
        close_at(&fd);
        fd = -1;
    }
    freeaddrinfo(addresses);
    return fd;
}

int endpoint_connect(const struct endpoint *endpoint, uint64_t timeout_ns, struct error *error)
{
    return first_that_works(endpoint, try_connect, timeout_ns, error);
}

int endpoint_listen(struct endpoint *endpoint, struct error *error)
{
    int fd = first_that_works(endpoint, try_listen, 0, error);
    struct sockaddr_in6 bound = { 0 }; /* the port lies at the same offset in both families */
    if (fd >= 0 && getsockname(fd, (struct sockaddr *)&bound, &(socklen_t){ sizeof bound }) == 0)
        endpoint->port = ntohs(bound.sin6_port);
    return fd;
}

bool endpoint_is_loopback(const struct endpoint *endpoint)
{
    struct in_addr v4;
    struct in6_addr v6;
    if (inet_pton(AF_INET6, endpoint->host, &v6) == 1) {
        if (!IN6_IS_ADDR_V4MAPPED(&v6))
            return IN6_IS_ADDR_LOOPBACK(&v6) || IN6_IS_ADDR_UNSPECIFIED(&v6);
        v4.s_addr = v6.s6_addr32[3];
    } else if (!inet_aton(endpoint->host, &v4)) {
        return fnmatch("localhost?(.|.localdomain)", endpoint->host, FNM_CASEFOLD | FNM_EXTMATCH) == 0 ||
               fnmatch("*.localhost?(.)", endpoint->host, FNM_CASEFOLD | FNM_EXTMATCH) == 0;
    }
    return ntohl(v4.s_addr) >> 24 == IN_LOOPBACKNET || v4.s_addr == htonl(INADDR_ANY);
}

bool socket_is_loopback(int fd)
{
    union {
        struct sockaddr_in v4;
        struct sockaddr_in6 v6;
    } bound = { 0 };
    getsockname(fd, (struct sockaddr *)&bound, &(socklen_t){ sizeof bound });
    return bound.v4.sin_family == AF_INET ? ntohl(bound.v4.sin_addr.s_addr) >> 24 == IN_LOOPBACKNET
                                          : IN6_IS_ADDR_LOOPBACK(&bound.v6.sin6_addr);
}
