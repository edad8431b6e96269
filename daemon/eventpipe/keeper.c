#include "eventpipe/keeper.h"

#include "common/clock.h"
#include "eventpipe/diagnostics.h"
#include "eventpipe/keeper_link.h"

#include <poll.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/socket.h>
#include <sys/stat.h>

#define LONGEST_NEGLECT (4 * SECOND)
#define LOOK_INTERVAL_MS 200

struct kept {
    struct eventpipe_session session;
    ino_t inode; /* of the stream */
    bool is_standing;
    uint64_t served_ns;
    uint8_t next_bytes[64]; /* that waited to be read at the last look */
};

struct keeper {
    struct kept *all;
    size_t count;
};

static void add(struct keeper *keeper, const struct keeper_message *message, int stream, int socket_file)
{
    struct stat status = { 0 };
    fstat(stream, &status);
    for (size_t i = 0; i < keeper->count; i++) {
        if (keeper->all[i].inode != status.st_ino)
            continue;
        keeper->all[i].session.id = message->session_id;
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
    APPEND(keeper->all, keeper->count,
           (struct kept){ .session = session,
                          .inode = status.st_ino,
                          .is_standing = message->is_standing,
                          .served_ns = monotonic_ns() });
}

/* False once the daemon has gone. */
static bool take_message(struct keeper *keeper)
{
    struct keeper_message message;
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
    add(keeper, &message, descriptors[0], descriptors[1]);
    return true;
}

/* A capture has a deadline of its own and may have much to read, so it only has to move on. */
static bool has_moved_on(struct kept *kept)
{
    uint8_t bytes[sizeof kept->next_bytes] = { 0 };
    recv(kept->session.stream, bytes, sizeof bytes, MSG_PEEK | MSG_DONTWAIT);
    bool differ = memcmp(bytes, kept->next_bytes, sizeof bytes) != 0;
    memcpy(kept->next_bytes, bytes, sizeof bytes);
    return differ;
}

static void look_at_streams(struct keeper *keeper, uint64_t now_ns)
{
    AUTO_FREE struct pollfd *streams = must_zalloc((keeper->count + 1) * sizeof *streams);
    for (size_t i = 0; i < keeper->count; i++)
        streams[i] = (struct pollfd){ .fd = keeper->all[i].session.stream, .events = POLLIN };
    poll(streams, keeper->count, 0);

    size_t left = 0;
    for (size_t i = 0; i < keeper->count; i++) {
        struct kept *kept = &keeper->all[i];
        if (!streams[i].revents || (!kept->is_standing && has_moved_on(kept)))
            kept->served_ns = now_ns;
        if (streams[i].revents & POLLHUP || minus_or_zero(now_ns, kept->served_ns) >= LONGEST_NEGLECT)
            eventpipe_close(&kept->session);
        else
            keeper->all[left++] = *kept;
    }
    keeper->count = left;
}

int keeper_main(void)
{
    prctl(PR_SET_NAME, "clrwatch-keeper");
    struct keeper keeper = { 0 };
    for (uint64_t looked_ns = 0;;) {
        struct pollfd daemon = { .fd = STDIN_FILENO, .events = POLLIN };
        if (poll(&daemon, 1, keeper.count ? LOOK_INTERVAL_MS : -1) > 0 && !take_message(&keeper))
            break;
        if (monotonic_ns() - looked_ns >= LOOK_INTERVAL_MS * MILLISECOND) {
            looked_ns = monotonic_ns();
            look_at_streams(&keeper, looked_ns);
        }
    }
    for (size_t i = 0; i < keeper.count; i++)
        eventpipe_close(&keeper.all[i].session);
    free(keeper.all);
    return EXIT_SUCCESS;
}
