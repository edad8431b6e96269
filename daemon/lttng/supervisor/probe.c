#include "lttng/supervisor/probe.h"

#include "common/base.h"

#include <errno.h>
#include <netinet/in.h>
#include <poll.h>
#include <sys/socket.h>
#include <sys/un.h>

#define CONNECT_MS 200
#define HANG_UP_MS 800

static bool await(int fd, short event, int timeout_ms)
{
    return poll(&(struct pollfd){ .fd = fd, .events = event }, 1, timeout_ms) != 0;
}

static enum probe_result probe(const struct sockaddr *address, socklen_t size)
{
    AUTO_CLOSE int fd = socket(address->sa_family, SOCK_STREAM | SOCK_NONBLOCK | SOCK_CLOEXEC, 0);
    if (fd < 0)
        return PROBE_FINE;
    int reason = connect(fd, address, size) < 0 ? errno : 0;
    if (reason == EINPROGRESS && await(fd, POLLOUT, CONNECT_MS))
        getsockopt(fd, SOL_SOCKET, SO_ERROR, &reason, &(socklen_t){ sizeof reason });
    if (reason == EINPROGRESS || reason == EAGAIN) /* its backlog is full */
        return PROBE_SILENT;
    if (reason)
        return reason == ECONNREFUSED ? PROBE_REFUSED : PROBE_FINE;
    shutdown(fd, SHUT_WR);
    return await(fd, POLLIN, HANG_UP_MS) ? PROBE_FINE : PROBE_SILENT;
}

enum probe_result probe_port(uint64_t port)
{
    struct sockaddr_in address = { .sin_family = AF_INET,
                                   .sin_port = htons((uint16_t)port),
                                   .sin_addr.s_addr = htonl(INADDR_LOOPBACK) };
    return probe((struct sockaddr *)&address, sizeof address);
}

enum probe_result probe_socket(const char *folder, const char *name)
{
    struct sockaddr_un address = { .sun_family = AF_UNIX };
    FORMAT(address.sun_path, "%s/%s", folder, name);
    return probe((struct sockaddr *)&address, sizeof address);
}
