#include "discovery/local_process.h"

#include "common/text.h"
#include "proc/proc.h"
#include "proc/proc_file.h"

#include <fcntl.h>

#define MAKE_VALID(array)                                                                                              \
    do {                                                                                                               \
        AUTO_FREE char *raw = must_strdup(array);                                                                      \
        TEXT_DECODE(array, raw_text_of(raw));                                                                          \
    } while (0)

static void read_origin(uint32_t pid, bool is_readable, struct origin *origin)
{
    char text[4096];
    proc_read(pid, "cgroup", text, sizeof text);
    origin_take_cgroups(origin, text);
    origin_take_command(origin, text, proc_read(pid, "cmdline", text, sizeof text));
    if (is_readable)
        proc_read_environment(pid, origin);
    if (!*origin->application) /* as in `dotnet build`, which names no assembly */
        FORMAT(origin->application, "dotnet");
    MAKE_VALID(origin->application);
    MAKE_VALID(origin->service);
    MAKE_VALID(origin->version);
    MAKE_VALID(origin->unit);
    MAKE_VALID(origin->pod);
}

bool local_process_read(uint32_t host_pid, struct local_process *ret)
{
    uint64_t timeouts = proc_file_timeouts();
    struct proc_stat stat;
    bool is_nested;
    if (!proc_read_stat(host_pid, &stat) || stat.is_zombie)
        return false;
    *ret = (struct local_process){ .host_pid = host_pid,
                                   .pid = proc_inner_pid(host_pid, &is_nested),
                                   .pid_ns = proc_pid_namespace(host_pid),
                                   .uid = (uint32_t)proc_status_number(host_pid, "Uid:", 10),
                                   .start_ticks = stat.of[STAT_START],
                                   .started_ns = stat.started_ns };

    /* The kernel guards a process's namespaces and its mappings by the same check, and its environment by one more. */
    ret->is_readable = ret->pid_ns && faccessat(AT_FDCWD, proc_path(host_pid, "environ").text, R_OK, AT_EACCESS) == 0;
    if (!ret->pid_ns && !is_nested)
        ret->pid_ns = proc_pid_namespace((uint32_t)getpid());
    read_origin(host_pid, ret->is_readable, &ret->origin);
    return ret->pid && proc_file_timeouts() == timeouts;
}
