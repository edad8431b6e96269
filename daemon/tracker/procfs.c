#include "tracker/procfs.h"

#include "proc/proc.h"
#include "proc/proc_file.h"

#include <dirent.h>
#include <errno.h>
#include <signal.h>
#include <sys/syscall.h>

/* On the monotonic clock; 0 if it cannot be read. */
static uint64_t start_time_ns(uint32_t pid)
{
    struct proc_stat stat;
    return proc_read_stat(pid, &stat) ? stat.started_ns : 0;
}

static char *runtime_mapping(uint32_t pid)
{
    return proc_find_mapping(pid, "/libcoreclr.so");
}

static bool started_in_time(uint32_t pid, const struct identity *identity)
{
    uint64_t started_ns = start_time_ns(pid);
    return started_ns && started_ns <= identity->first_seen_ns;
}

static enum presence look_in_own_namespace(const struct identity *identity)
{
    if (started_in_time(identity->pid, identity))
        return PRESENCE_FOUND;
    bool is_unlisted = !start_time_ns(identity->pid) && kill((pid_t)identity->pid, 0) < 0 && errno == EPERM;
    return is_unlisted ? PRESENCE_HIDDEN : PRESENCE_ABSENT;
}

static enum presence judge_candidate(uint32_t pid, const struct identity *identity)
{
    bool is_nested;
    uint64_t namespace = proc_pid_namespace(pid);
    if (namespace && identity->pid_ns && namespace != identity->pid_ns)
        return PRESENCE_ABSENT;
    if (proc_inner_pid(pid, &is_nested) != identity->pid || !started_in_time(pid, identity) ||
        (identity->pid_ns && !is_nested))
        return PRESENCE_ABSENT;
    if (!namespace)
        return PRESENCE_HIDDEN;
    AUTO_FREE char *mapping = identity->pid_ns ? NULL : runtime_mapping(pid);
    return identity->pid_ns || mapping ? PRESENCE_FOUND : PRESENCE_ABSENT;
}

static enum presence search_all(const struct identity *identity, uint64_t own_namespace, uint32_t *ret_pid)
{
    /* From inside a container we cannot see its siblings, and with hidepid not even init. */
    bool sees_all = (own_namespace == INITIAL_PID_NAMESPACE || !identity->pid_ns) && start_time_ns(1);
    size_t matches = 0;
    DIR *folder = opendir("/proc");
    for (const struct dirent *entry; folder && (entry = readdir(folder));) {
        uint64_t pid;
        if (!text_to_number(entry->d_name, &pid))
            continue;
        enum presence presence = judge_candidate((uint32_t)pid, identity);
        sees_all &= presence != PRESENCE_HIDDEN;
        if (presence == PRESENCE_FOUND && !matches++)
            *ret_pid = (uint32_t)pid;
    }
    if (folder)
        closedir(folder);
    if (matches == 1)
        return PRESENCE_FOUND;
    return !matches && sees_all ? PRESENCE_ABSENT : PRESENCE_HIDDEN;
}

/* The bridge has told all this, except that a container may hide its cgroups from those inside. */
static void read_origin(struct identity *identity, const struct coverage *coverage, const char *cgroups)
{
    struct origin origin = { 0 };
    origin_take_cgroups(&origin, cgroups);
    if (!(coverage->seen & CLR_KIND(IDENTITY))) {
        char arguments[4096];
        uint64_t timeouts = proc_file_timeouts();
        origin_take_command(&origin, arguments, proc_read(identity->host_pid, "cmdline", arguments, sizeof arguments));
        if (proc_file_timeouts() == timeouts)
            proc_read_environment(identity->host_pid, &origin);
    }
    if (*origin.version) /* it outranks the entry assembly's */
        *identity->version = '\0';
    struct clr_origin texts = clr_origin_of(&origin);
    identity_take_origin(identity, &texts, !identity->seen_from_start);
}

void procfs_inspect(struct identity *identity, struct coverage *coverage, const char *cgroups)
{
    char text[2];
    uint32_t pid = identity->host_pid;
    uint64_t timeouts = proc_file_timeouts();
    read_origin(identity, coverage, cgroups);
    if (proc_file_timeouts() != timeouts) /* the other files need the same lock */
        return;
    AUTO_FREE char *mapping = *identity->runtime_version ? NULL : runtime_mapping(pid);
    if (mapping && identity_version_from_path(identity, mapping))
        coverage->runtime_major = identity_runtime_major(identity);

    if (!coverage->keywords_are_known && proc_file_timeouts() == timeouts &&
        proc_read(pid, "environ", text, sizeof text)) {
        AUTO_FREE char *enabled = proc_runtime_variable(pid, "EnableEventLog");
        AUTO_FREE char *config = proc_runtime_variable(pid, "LTTngConfig");
        if (proc_file_timeouts() != timeouts)
            return;
        coverage->keywords = keywords_from_variables(enabled ?: "", config ?: "");
        coverage->keywords_are_known = true;
    }
}

static enum presence find(struct identity *identity, int *ret_pidfd)
{
    uint32_t pid = identity->pid;
    uint64_t own_namespace = proc_pid_namespace((uint32_t)getpid());
    enum presence presence = identity->pid_ns && identity->pid_ns == own_namespace
                                 ? look_in_own_namespace(identity)
                                 : search_all(identity, own_namespace, &pid);
    if (presence != PRESENCE_FOUND)
        return presence;

    int pidfd = (int)syscall(SYS_pidfd_open, pid, 0);
    if (pidfd < 0)
        return errno == ESRCH ? PRESENCE_ABSENT : PRESENCE_HIDDEN;
    struct proc_stat stat;
    if (!proc_read_stat(pid, &stat) || stat.started_ns > identity->first_seen_ns) { /* the pid was reused just now */
        close(pidfd);
        return PRESENCE_ABSENT;
    }
    identity->host_pid = pid;
    identity->start_ticks = identity->start_ticks ?: stat.of[STAT_START];
    if (!identity->seen_from_start)
        identity->started_ns = stat.started_ns;
    *ret_pidfd = pidfd;
    return PRESENCE_FOUND;
}

enum presence procfs_find(struct identity *identity, int *ret_pidfd)
{
    uint64_t timeouts = proc_file_timeouts();
    enum presence presence = find(identity, ret_pidfd);
    bool is_in_doubt = presence == PRESENCE_ABSENT && proc_file_timeouts() != timeouts;
    return is_in_doubt ? PRESENCE_HIDDEN : presence;
}
