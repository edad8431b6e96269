#include "eventpipe/closer.h"

#include "common/clock.h"
#include "eventpipe/closer_link.h"
#include "eventpipe/diagnostics.h"

#include <poll.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/socket.h>
#include <sys/stat.h>

#define LONGEST_NEGLECT (4 * SECOND)
#define LOOK_INTERVAL_MS 200

struct held {
    struct eventpipe_session session;
    ino_t inode; /* of the stream */
    bool is_standing;
    uint64_t served_ns;
    uint8_t next_bytes[64]; /* that waited to be read at the last look */
};

struct closer {
    struct held *all;
    size_t count;
};

static void add(struct closer *closer, const struct closer_message *message, int stream, int socket_file)
{
    struct stat status = { 0 };
    fstat(stream, &status);
    for (size_t i = 0; i < closer->count; i++) {
        if (closer->all[i].inode != status.st_ino)
            continue;
        closer->all[i].session.id = message->session_id;
        close(stream);
        close(socket_file);
        return;
    }
    struct eventpipe_session session = { .is_open = true,
                                         .stream = stream,
                                         .host_pid = message->host_pid,
                                         .id = message->session_id,
                                         .socket_file = socket_file,
                                         .stopper = -1 };
    APPEND(closer->all, closer->count,
           (struct held){ .session = session,
                          .inode = status.st_ino,
                          .is_standing = message->is_standing,
                          .served_ns = monotonic_ns() });
}

/* False once the daemon has gone. */
static bool take_message(struct closer *closer)
{
    struct closer_message message;
    int descriptors[2];
    _Alignas(struct cmsghdr) char control[CMSG_SPACE(sizeof descriptors)];
    struct msghdr header = { .msg_iov = &(struct iovec){ &message, sizeof message },
                             .msg_iovlen = 1,
                             .msg_control = control,
                             .msg_controllen = sizeof control };
    if (recvmsg(STDIN_FILENO, &header, 0) != sizeof message)
        return false;
    const struct cmsghdr *rights = CMSG_FIRSTHDR(&header);
    if (!rights || rights->cmsg_len != CMSG_LEN(sizeof descriptors))
        return false; /* out of descriptors, so it could not keep its promise */
    memcpy(descriptors, CMSG_DATA(rights), sizeof descriptors);
    add(closer, &message, descriptors[0], descriptors[1]);
    return true;
}

/* A capture has a deadline of its own and may have much to read, so it only has to move on. */
static bool has_moved_on(struct held *held)
{
    uint8_t bytes[sizeof held->next_bytes] = { 0 };
    recv(held->session.stream, bytes, sizeof bytes, MSG_PEEK | MSG_DONTWAIT);
    bool differ = memcmp(bytes, held->next_bytes, sizeof bytes) != 0;
    memcpy(held->next_bytes, bytes, sizeof bytes);
    return differ;
}

static void look_at_streams(struct closer *closer, uint64_t now_ns)
{
    AUTO_FREE struct pollfd *streams = must_zalloc((closer->count + 1) * sizeof *streams);
    for (size_t i = 0; i < closer->count; i++)
        streams[i] = (struct pollfd){ .fd = closer->all[i].session.stream, .events = POLLIN };
    poll(streams, closer->count, 0);

    size_t left = 0;
    for (size_t i = 0; i < closer->count; i++) {
        struct held *held = &closer->all[i];
        if (!streams[i].revents || (!held->is_standing && has_moved_on(held)))
            held->served_ns = now_ns;
        if (streams[i].revents & POLLHUP || minus_or_zero(now_ns, held->served_ns) >= LONGEST_NEGLECT)
            eventpipe_close(&held->session);
        else
            closer->all[left++] = *held;
    }
    closer->count = left;
}

int closer_main(void)
{
    prctl(PR_SET_NAME, "clrwatch-closer");
    struct closer closer = { 0 };
    for (uint64_t looked_ns = 0;;) {
        struct pollfd daemon = { .fd = STDIN_FILENO, .events = POLLIN };
        if (poll(&daemon, 1, closer.count ? LOOK_INTERVAL_MS : -1) > 0 && !take_message(&closer))
            break;
        if (monotonic_ns() - looked_ns >= LOOK_INTERVAL_MS * MILLISECOND) {
            looked_ns = monotonic_ns();
            look_at_streams(&closer, looked_ns);
        }
    }
    for (size_t i = 0; i < closer.count; i++)
        eventpipe_close(&closer.all[i].session);
    free(closer.all);
    return EXIT_SUCCESS;
}
