#include "eventpipe/closer_link.h"

#include <errno.h>
#include <pthread.h>
#include <signal.h>
#include <spawn.h>
#include <string.h>
#include <sys/socket.h>
#include <sys/wait.h>

#define PATIENCE_S 3

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static pid_t closer_pid; /* 0 if none has been started */
static int connection;

/* It has a session of its own and hears no signal, so what stops or ends the daemon leaves it to do its work. */
static int spawn_closer(int its_end)
{
    char *const arguments[] = { (char[]){ "clrwatch" }, (char[]){ CLOSER_COMMAND }, NULL };
    posix_spawn_file_actions_t actions;
    posix_spawnattr_t attributes;
    sigset_t all;
    sigfillset(&all);
    posix_spawn_file_actions_init(&actions);
    posix_spawn_file_actions_adddup2(&actions, its_end, STDIN_FILENO);
    posix_spawnattr_init(&attributes);
    posix_spawnattr_setsigmask(&attributes, &all);
    posix_spawnattr_setflags(&attributes, POSIX_SPAWN_SETSID | POSIX_SPAWN_SETSIGMASK);
    int problem = posix_spawn(&closer_pid, "/proc/self/exe", &actions, &attributes, arguments, environ);
    posix_spawnattr_destroy(&attributes);
    posix_spawn_file_actions_destroy(&actions);
    return problem;
}

static bool start_closer(void)
{
    int ends[2];
    if (socketpair(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0, ends) < 0)
        return false;
    setsockopt(ends[0], SOL_SOCKET, SO_SNDTIMEO, &(struct timeval){ .tv_sec = PATIENCE_S }, sizeof(struct timeval));
    int problem = spawn_closer(ends[1]);
    close(ends[1]);
    connection = ends[0];
    if (problem) {
        close(connection);
        closer_pid = 0;
        errno = problem;
    }
    return !problem;
}

static void end_closer(void)
{
    if (!closer_pid)
        return;
    kill(closer_pid, SIGKILL);
    waitpid(closer_pid, NULL, 0);
    close(connection);
    closer_pid = 0;
}

static bool send_message(struct closer_message message, int stream, int socket_file)
{
    const int descriptors[] = { stream, socket_file };
    _Alignas(struct cmsghdr) char control[CMSG_SPACE(sizeof descriptors)] = { 0 };
    struct msghdr header = { .msg_iov = &(struct iovec){ &message, sizeof message },
                             .msg_iovlen = 1,
                             .msg_control = control,
                             .msg_controllen = sizeof control };
    struct cmsghdr *rights = CMSG_FIRSTHDR(&header);
    *rights =
        (struct cmsghdr){ .cmsg_len = CMSG_LEN(sizeof descriptors), .cmsg_level = SOL_SOCKET, .cmsg_type = SCM_RIGHTS };
    memcpy(CMSG_DATA(rights), descriptors, sizeof descriptors);
    return sendmsg(connection, &header, MSG_NOSIGNAL) == sizeof message;
}

pid_t closer_hand_over(struct closer_message message, int stream, int socket_file, struct error *error)
{
    pthread_mutex_lock(&lock);
    if (!closer_is_alive(closer_pid))
        end_closer();
    pid_t holder = (closer_pid || start_closer()) && send_message(message, stream, socket_file) ? closer_pid : 0;
    if (!holder)
        fail(error, "cannot reach clrwatch-closer, without which a frozen clrwatch could hold up an exit: %m");
    pthread_mutex_unlock(&lock);
    return holder;
}

bool closer_is_alive(pid_t closer)
{
    siginfo_t ending = { 0 };
    return closer && waitid(P_PID, (id_t)closer, &ending, WEXITED | WNOHANG | WNOWAIT) == 0 && !ending.si_pid;
}

void closer_dismiss(void)
{
    pthread_mutex_lock(&lock);
    end_closer();
    pthread_mutex_unlock(&lock);
}
