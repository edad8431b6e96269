#include "eventpipe/diagnostics.h"

#include "common/clock.h"
#include "config/profile.h"
#include "eventpipe/nettrace.h"
#include "proc/proc.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <linux/openat2.h>
#include <sys/socket.h>
#include <sys/syscall.h>
#include <sys/un.h>

#define MAGIC "DOTNET_IPC_V1"
#define HEADER_BYTES (sizeof MAGIC + 6)
#define PATIENCE_S 3
#define LEVEL_VERBOSE 5
#define FORMAT_NETTRACE 1
#define BUFFER_MB 16
#define RUNDOWN_BUFFER_MB 256 /* the whole rundown has to fit; the runtime takes only what it needs */
#define RUNDOWN_KEYWORDS 0x138
#define RUNDOWN_IL_MAPS 0x20000

enum { EVENTPIPE_COMMANDS = 2 };
enum { COMMAND_STOP = 1, COMMAND_START = 3, COMMAND_START_WITH_RUNDOWN_KEYWORDS = 5 };

static const char *remedy_for(int open_error)
{
    switch (open_error) {
    case ENOENT:
        return ". DOTNET_EnableDiagnostics=0 switches it off, and a cleaner of /tmp can remove it";
    case ENOSYS:
        return ". It takes openat2(), of Linux 5.6, which the unit allows with " STACKS_DROP_IN;
    case EACCES:
        return "; clrwatch needs " STACKS_DROP_IN;
    default:
        return "";
    }
}

int diagnostics_find(uint32_t host_pid, struct error *error)
{
    AUTO_CLOSE int root = open(proc_path(host_pid, "root").text, O_PATH | O_DIRECTORY | O_CLOEXEC);
    struct proc_stat stat;
    if (root < 0 || !proc_read_stat(host_pid, &stat)) {
        fail(error, "%s",
             errno == EACCES ? "it runs as another user or group, so clrwatch needs " STACKS_DROP_IN
                             : "the process has exited");
        return -1;
    }
    AUTO_FREE char *folder = proc_find(host_pid, "environ", '\0', "TMPDIR=");
    AUTO_FREE char *path =
        must_format("%s/dotnet-diagnostic-%u-%" PRIu64 "-socket", folder && *folder ? folder : "/tmp",
                    proc_inner_pid(host_pid, &(bool){ false }), stat.of[STAT_START]);

    /* The process controls that folder, so no link may lead out of its root. */
    struct open_how how = { .flags = O_PATH | O_CLOEXEC, .resolve = RESOLVE_IN_ROOT | RESOLVE_NO_MAGICLINKS };
    int file = (int)syscall(SYS_openat2, root, path, &how, sizeof how);
    if (file < 0)
        fail(error, "cannot open its diagnostics socket %s: %m%s", path, remedy_for(errno));
    return file;
}

static int connect_to(int socket_file, uint32_t host_pid, struct error *error)
{
    struct sockaddr_un address = { .sun_family = AF_UNIX };
    struct timeval patience = { .tv_sec = PATIENCE_S };
    struct ucred peer;
    FORMAT(address.sun_path, "/proc/self/fd/%d", socket_file);
    int fd = socket(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0);
    if (fd < 0 || setsockopt(fd, SOL_SOCKET, SO_SNDTIMEO, &patience, sizeof patience) < 0 ||
        setsockopt(fd, SOL_SOCKET, SO_RCVTIMEO, &patience, sizeof patience) < 0 ||
        connect(fd, (struct sockaddr *)&address, sizeof address) < 0 ||
        getsockopt(fd, SOL_SOCKET, SO_PEERCRED, &peer, &(socklen_t){ sizeof peer }) < 0)
        fail(error, "cannot connect to its diagnostics socket: %m%s",
             errno == EACCES ? "; clrwatch needs " STACKS_DROP_IN : "");
    else if ((uint32_t)peer.pid != host_pid)
        fail(error, "another process, pid %d, listens on its diagnostics socket; nothing was sent to it", peer.pid);
    else
        return fd;
    close_at(&fd);
    return -1;
}

static void put(struct buffer *out, uint64_t value, size_t size)
{
    buffer_append(out, &value, size);
}

static void put_provider(struct buffer *out, const char *name, uint64_t keywords)
{
    put(out, keywords, 8);
    put(out, LEVEL_VERBOSE, 4);
    put(out, strlen(name) + 1, 4);
    for (size_t i = 0; i <= strlen(name); i++)
        put(out, (uint8_t)name[i], 2);
    put(out, 0, 4); /* no filter */
}

/* Returns the connection, or -1. */
static int send_command(int socket_file, uint32_t host_pid, unsigned command, const struct buffer *payload,
                        struct error *error)
{
    CLEANUP(buffer_clear) struct buffer message = { 0 };
    buffer_append(&message, MAGIC, sizeof MAGIC);
    put(&message, HEADER_BYTES + payload->size, 2);
    put(&message, EVENTPIPE_COMMANDS | command << 8, 4);
    buffer_append(&message, buffer_data(payload), payload->size);
    int fd = connect_to(socket_file, host_pid, error);
    if (fd < 0 || send(fd, buffer_data(&message), message.size, MSG_NOSIGNAL) == (ssize_t)message.size)
        return fd;
    fail(error, "cannot write to its diagnostics socket: %m");
    close(fd);
    return -1;
}

static struct buffer start_payload(unsigned command, const struct eventpipe_request *request)
{
    struct buffer payload = { 0 };
    put(&payload, request->wants_rundown ? RUNDOWN_BUFFER_MB : BUFFER_MB, 4);
    put(&payload, FORMAT_NETTRACE, 4);
    if (command == COMMAND_START) {
        put(&payload, request->wants_rundown, 1);
    } else {
        put(&payload, RUNDOWN_KEYWORDS | (request->wants_il_maps ? RUNDOWN_IL_MAPS : 0), 8);
        put(&payload, true, 1); /* with stacks */
    }
    put(&payload, 1 + request->takes_samples, 4);
    /* Without the GC's keyword, starting and stopping would each cost the LTTng session some of the GC's events. */
    put_provider(&payload, RUNTIME_PROVIDER, request->keywords | KEYWORD_GC);
    if (request->takes_samples)
        put_provider(&payload, SAMPLE_PROVIDER, 0);
    return payload;
}

/* A refusal is a header and an HRESULT, after which the runtime hangs up. */
static bool read_reply(int fd, uint64_t *ret_session, bool *ret_is_refusal, struct error *error)
{
    uint8_t reply[HEADER_BYTES + sizeof *ret_session];
    ssize_t size = recv(fd, reply, sizeof reply, MSG_WAITALL);
    if (size < 0 && errno == EAGAIN)
        return fail(error, "it has not answered in %d s; it may be stopped, or in a long pause", PATIENCE_S);
    struct cursor c = cursor_over(reply, (size_t)MAX(size, 0));
    cursor_take(&c, sizeof MAGIC + 3);
    *ret_is_refusal = cursor_uint(&c, 3) != 0;
    *ret_session = cursor_uint(&c, *ret_is_refusal ? 4 : 8);
    if (c.overrun)
        return fail(error, "it has hung up");
    return !*ret_is_refusal || fail(error, "its runtime has refused, with HRESULT 0x%08" PRIX64, *ret_session);
}

int eventpipe_start(int socket_file, uint32_t host_pid, const struct eventpipe_request *request, uint64_t *ret_session,
                    struct error *error)
{
    /* Runtimes before .NET 9 refuse the newer command. */
    for (unsigned command = request->wants_rundown ? COMMAND_START_WITH_RUNDOWN_KEYWORDS : COMMAND_START;;
         command = COMMAND_START) {
        CLEANUP(buffer_clear) struct buffer payload = start_payload(command, request);
        bool is_refusal = false;
        int fd = send_command(socket_file, host_pid, command, &payload, error);
        if (fd < 0 || read_reply(fd, ret_session, &is_refusal, error))
            return fd;
        close(fd);
        if (!is_refusal || command == COMMAND_START)
            return -1;
    }
}

int eventpipe_stop(int socket_file, uint32_t host_pid, uint64_t session, struct error *error)
{
    CLEANUP(buffer_clear) struct buffer payload = { 0 };
    put(&payload, session, 8);
    return send_command(socket_file, host_pid, COMMAND_STOP, &payload, error);
}
