#include "lttng/supervisor/claim.h"

#include "common/base.h"

#include <inttypes.h>
#include <sys/socket.h>
#include <sys/un.h>

/* An abstract socket's name needs no folder that all users share, and belongs to the network, as the port does. */
int claim_session(uint64_t live_port, const char *session)
{
    struct sockaddr_un address = { .sun_family = AF_UNIX };
    format_into(address.sun_path + 1, sizeof address.sun_path - 1, "clrwatch:%" PRIu64 ":%s", live_port, session);
    int fd = socket(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0);
    if (fd >= 0 && bind(fd, (struct sockaddr *)&address, sizeof address) < 0) {
        close(fd);
        return -1;
    }
    return fd;
}
