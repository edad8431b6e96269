#include "lttng/supervisor/child.h"

#include "common/clock.h"
#include "common/text.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <signal.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <sys/wait.h>

#define MARK_VARIABLE "CLRWATCH_KEPT_DAEMON="
#define MESSAGES_SIZE (16 * KIB)

/* Between fork and exec: only calls that are safe in a signal handler. */
static _Noreturn void become(char *const *arguments, char *const *variables, bool outlives, pid_t parent,
                             int messages_fd, int failure_fd)
{
    sigset_t none;
    sigemptyset(&none);
    signal(SIGPIPE, SIG_DFL);
    signal(SIGTERM, SIG_DFL);
    sigprocmask(SIG_SETMASK, &none, NULL);
    setsid();
    int nothing = open("/dev/null", O_RDWR | O_CLOEXEC);
    dup2(nothing, STDIN_FILENO);
    dup2(nothing, STDOUT_FILENO);
    dup2(messages_fd, STDERR_FILENO);
    if (!outlives)
        prctl(PR_SET_PDEATHSIG, SIGTERM);
    if (getppid() == parent)
        execvpe(arguments[0], arguments, variables);
    int reason = errno;
    _exit(write(failure_fd, &reason, sizeof reason) < 0 ? 126 : 127);
}

/* The array is the caller's, and the texts are borrowed. */
static char **environment_with(char *extra)
{
    char **variables = NULL;
    size_t count = 0;
    for (char **variable = environ; *variable; variable++)
        APPEND(variables, count, *variable);
    APPEND(variables, count, extra);
    APPEND(variables, count, NULL);
    return variables;
}

/* A file in memory that cannot grow. With a pipe, a daemon that outlives us would block or be killed. */
static int open_messages(void)
{
    int fd = memfd_create("messages", MFD_CLOEXEC | MFD_ALLOW_SEALING);
    if (fd >= 0 && (ftruncate(fd, MESSAGES_SIZE) < 0 || fcntl(fd, F_ADD_SEALS, F_SEAL_GROW) < 0)) {
        close(fd);
        return -1;
    }
    return fd;
}

char *child_take_messages(const struct child *child)
{
    /* The daemon writes at the offset that it shares with us. */
    off_t size = child->messages_fd ? lseek(child->messages_fd, 0, SEEK_CUR) : 0;
    if (size <= 0)
        return NULL;
    char *text = must_zalloc((size_t)size + 1);
    if (pread(child->messages_fd, text, (size_t)size, 0) == size)
        lseek(child->messages_fd, 0, SEEK_SET);
    return text;
}

bool child_start(char *const *arguments, const char *mark, struct child *ret, struct error *error)
{
    AUTO_FREE char *marking = mark ? must_format(MARK_VARIABLE "%s", mark) : NULL;
    AUTO_FREE char **variables = environment_with(marking);
    int failure[2], reason = 0;
    AUTO_CLOSE int messages_fd = open_messages();
    if (messages_fd < 0 || pipe2(failure, O_CLOEXEC) < 0)
        return fail(error, "cannot start %s: %m", arguments[0]);
    pid_t parent = getpid(), pid = fork();
    if (pid == 0)
        become(arguments, variables, mark, parent, messages_fd, failure[1]);
    if (pid < 0)
        reason = errno;
    close(failure[1]);
    if (read(failure[0], &reason, sizeof reason) > 0)
        waitpid(pid, NULL, 0);
    close(failure[0]);
    if (reason)
        return fail(error, "cannot start %s: %s%s", arguments[0], strerror(reason),
                    reason == ENOENT ? "; install the package lttng-tools" : "");
    *ret = (struct child){ .pid = pid, .messages_fd = messages_fd };
    messages_fd = -1; // NOLINT(clang-analyzer-deadcode.DeadStores): the cleanup attribute reads it.
    return true;
}

static bool carries(pid_t pid, const char *marking)
{
    char path[48];
    FORMAT(path, "/proc/%d/environ", pid);
    AUTO_FCLOSE FILE *file = fopen(path, "re");
    struct stat status;
    if (!file || fstat(fileno(file), &status) < 0 || status.st_uid != geteuid())
        return false;
    AUTO_FREE char *variable = NULL;
    for (size_t capacity = 0; getdelim(&variable, &capacity, '\0', file) > 0;)
        if (text_equal(variable, marking))
            return true;
    return false;
}

/* A set-user-ID program has our effective id and anyone's environment, so the real id has to be ours as well. */
static bool was_run_by_us(pid_t pid)
{
    char path[48], line[256], wanted[32];
    FORMAT(path, "/proc/%d/status", pid);
    FORMAT(wanted, "Uid:\t%u\t", getuid());
    AUTO_FCLOSE FILE *file = fopen(path, "re");
    while (file && fgets(line, sizeof line, file))
        if (text_starts_with(line, wanted))
            return true;
    return false;
}

struct child child_inherit(const char *mark)
{
    AUTO_FREE char *marking = must_format(MARK_VARIABLE "%s", mark);
    struct child found = { 0 };
    DIR *processes = opendir("/proc");
    for (const struct dirent *entry; processes && !found.pid && (entry = readdir(processes));) {
        uint64_t number;
        pid_t pid = text_to_number(entry->d_name, &number) ? (pid_t)number : 0;
        if (!pid || getsid(pid) != pid) /* its helpers carry the mark too */
            continue;
        int pidfd = (int)syscall(SYS_pidfd_open, pid, 0);
        if (pidfd >= 0 && was_run_by_us(pid) && carries(pid, marking))
            found = (struct child){ .pid = pid, .is_inherited = true, .pidfd = pidfd };
        else
            close_at(&pidfd);
    }
    if (processes)
        closedir(processes);
    return found;
}

bool child_is_dead(const struct child *child)
{
    if (child->is_inherited)
        return poll(&(struct pollfd){ .fd = child->pidfd, .events = POLLIN }, 1, 0) > 0;
    siginfo_t info = { 0 };
    return waitid(P_PID, (id_t)child->pid, &info, WEXITED | WNOHANG | WNOWAIT) == 0 && info.si_pid;
}

static void await_death(const struct child *child, uint64_t timeout_ns)
{
    for (uint64_t deadline_ns = monotonic_ns() + timeout_ns; !child_is_dead(child) && monotonic_ns() < deadline_ns;)
        usleep(10000);
}

/* Our own child keeps its pid until we reap it. An inherited one's may be anybody's once it is dead. */
static void signal_group(const struct child *child, int number)
{
    if (!child->is_inherited || !child_is_dead(child))
        kill(-child->pid, number);
}

static void finish(struct child *child)
{
    signal_group(child, SIGKILL);
    await_death(child, SECOND / 2); /* bounded, since a dead disk can hold even a killed process */
    if (!child->is_inherited)
        waitpid(child->pid, NULL, WNOHANG);
    child_let_go(child);
}

void child_stop(struct child *child, uint64_t grace_ns)
{
    if (!child->pid)
        return;
    if (grace_ns && !child_is_dead(child)) {
        kill(child->pid, SIGTERM);
        signal_group(child, SIGCONT);
        await_death(child, grace_ns);
    }
    finish(child);
}

void child_let_go(struct child *child)
{
    if (child->is_inherited)
        close(child->pidfd);
    if (child->messages_fd)
        close(child->messages_fd);
    *child = (struct child){ 0 };
}
