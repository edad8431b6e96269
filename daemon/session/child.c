#include "session/child.h"

#include "common/clock.h"

#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/wait.h>

/* Between fork and exec: only calls that are safe in a signal handler. */
static _Noreturn void become(char *const *arguments, pid_t parent, int failure_fd)
{
    sigset_t none;
    sigemptyset(&none);
    signal(SIGPIPE, SIG_DFL);
    signal(SIGTERM, SIG_DFL);
    sigprocmask(SIG_SETMASK, &none, NULL);
    setsid();
    prctl(PR_SET_PDEATHSIG, SIGTERM);
    int nothing = open("/dev/null", O_RDWR | O_CLOEXEC);
    dup2(nothing, STDIN_FILENO);
    dup2(nothing, STDOUT_FILENO);
    if (getppid() == parent)
        execvp(arguments[0], arguments);
    int reason = errno;
    _exit(write(failure_fd, &reason, sizeof reason) < 0 ? 126 : 127);
}

pid_t child_start(char *const *arguments, struct error *error)
{
    int failure[2], reason = 0;
    if (pipe2(failure, O_CLOEXEC) < 0)
        return fail(error, "cannot start %s: %m", arguments[0]);
    pid_t parent = getpid(), pid = fork();
    if (pid == 0)
        become(arguments, parent, failure[1]);
    if (pid < 0)
        reason = errno;
    close(failure[1]);
    if (read(failure[0], &reason, sizeof reason) > 0)
        waitpid(pid, NULL, 0);
    close(failure[0]);
    if (reason)
        return fail(error, "cannot start %s: %s%s", arguments[0], strerror(reason),
                    reason == ENOENT ? "; install the package lttng-tools" : "");
    return pid;
}

static bool is_zombie(pid_t pid)
{
    siginfo_t info = { 0 };
    return waitid(P_PID, (id_t)pid, &info, WEXITED | WNOHANG | WNOWAIT) == 0 && info.si_pid;
}

/* Before it is reaped, its pid cannot be reused, so the signal reaches only its own helpers. */
static void kill_and_reap(pid_t pid)
{
    kill(-pid, SIGKILL);
    waitpid(pid, NULL, 0);
}

bool child_has_ended(pid_t pid)
{
    if (!is_zombie(pid))
        return false;
    kill_and_reap(pid);
    return true;
}

void child_stop(pid_t pid, uint64_t grace_ns)
{
    if (!pid)
        return;
    kill(pid, SIGTERM);
    kill(-pid, SIGCONT);
    for (uint64_t deadline_ns = monotonic_ns() + grace_ns; !is_zombie(pid) && monotonic_ns() < deadline_ns;)
        usleep(10000);
    kill_and_reap(pid);
}
