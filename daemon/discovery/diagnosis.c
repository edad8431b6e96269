#include "discovery/diagnosis.h"

#include "common/text.h"
#include "discovery/search.h"
#include "discovery/setup.h"
#include "discovery/tracer_socket.h"
#include "proc/proc.h"

#define BUFFER_FILE "/shm-ust-consumer-"
#define TRACER_THREAD_SUFFIX "-ust"

/* Watching needs no restart, so it comes first. */
static char *watch_or_restart(const struct local_process *process)
{
    static const char placeholder[] = "PROGRAM";
    AUTO_FREE char *restart = restart_command(process->host_pid, placeholder, sizeof placeholder);
    return must_format("clrwatch watch %u  # or for good, and at less cost: %s", process->host_pid, restart);
}

static struct obstacle diagnose_unreadable(const struct local_process *process)
{
    AUTO_FREE char *remedy = watch_or_restart(process);
    AUTO_FREE char *doctor = must_format(AS_ROOT("clrwatch doctor %u"), process->host_pid);
    if (!search_thread_of(process->host_pid, TRACER_THREAD_SUFFIX))
        return obstacle_new(OBSTACLE_NOT_STARTED_FOR_TRACING, remedy,
                            "it runs no tracer; clrwatch may not read its variables and mappings to tell more");
    return obstacle_new(OBSTACLE_UNREADABLE, doctor,
                        "it runs a tracer, but no event of it has come; clrwatch may not read its variables and "
                        "mappings to tell whether it is only idle");
}

static struct obstacle obstacle_to_session_daemon(uint32_t pid)
{
    /* The packaged unit forbids the call that looks inside a process's root. Its buffers then have to tell. */
    AUTO_CLOSE int root = proc_open_path(pid, "/");
    AUTO_FREE char *own_folder = private_run_folder_of((uint32_t)getpid());
    if (root < 0 || tracer_seeks_socket_in(pid, SYSTEM_RUN_FOLDER) || tracer_seeks_socket_in(pid, own_folder))
        return (struct obstacle){ 0 };
    bool is_private = !socket_number_in(SYSTEM_RUN_FOLDER) && socket_number_in(own_folder);
    struct obstacle obstacle = obstacle_at_socket(pid, is_private ? own_folder : SYSTEM_RUN_FOLDER);
    if (obstacle.kind)
        return obstacle;
    AUTO_FREE char *watch = must_format("clrwatch watch %u", pid);
    return obstacle_new(OBSTACLE_NO_SESSION_DAEMON, watch,
                        "its tracer looks for another session daemon than the one that clrwatch uses");
}

struct obstacle diagnose(const struct local_process *process)
{
    if (!process->is_readable)
        return diagnose_unreadable(process);
    uint32_t pid = process->host_pid;
    AUTO_FREE char *maps = proc_read_all(pid, "maps");
    AUTO_FREE char *restart = watch_or_restart(process);
    AUTO_FREE char *doctor = must_format(AS_ROOT("clrwatch doctor %u"), pid);
    if (!*maps)
        return obstacle_new(OBSTACLE_UNREADABLE, doctor, "/proc does not answer for it");

    struct obstacle obstacle = obstacle_in_runtime(pid, maps);
    if (!obstacle.kind)
        obstacle = obstacle_in_variables(pid, restart);
    if (!obstacle.kind)
        obstacle = obstacle_in_libraries(maps, restart);
    if (!obstacle.kind)
        obstacle = obstacle_to_session_daemon(pid);
    if (!obstacle.kind && !strstr(maps, BUFFER_FILE))
        obstacle = obstacle_new(OBSTACLE_NO_BUFFERS, AS_ROOT("clrwatch doctor  # it checks the session and /dev/shm"),
                                "its tracer has been given no buffers: no session records, or /dev/shm has no room");
    return obstacle;
}

bool diagnosis_can_change(enum obstacle_kind kind)
{
    return kind != OBSTACLE_NONE && kind != OBSTACLE_NOT_STARTED_FOR_TRACING && kind != OBSTACLE_NO_PROVIDER &&
           kind != OBSTACLE_NO_TRACER;
}
