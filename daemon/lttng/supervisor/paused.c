#include "lttng/supervisor/paused.h"

#include "common/base.h"
#include "common/text.h"
#include "lttng/supervisor/sizes.h"

#include <glob.h>
#include <sys/stat.h>
#include <sys/sysmacros.h>

#define TRACER_THREAD_SUFFIX "-ust"

/* What follows the prefix in the first line that holds it, or NULL. The caller frees it. */
static char *find_after(const char *folder, const char *name, const char *prefix)
{
    AUTO_FREE char *path = must_format("%s/%s", folder, name);
    AUTO_FCLOSE FILE *file = fopen(path, "re");
    AUTO_FREE char *line = NULL;
    for (size_t capacity = 0; file && getline(&line, &capacity, file) > 0;) {
        line[strcspn(line, "\n")] = '\0';
        const char *found = strstr(line, prefix);
        if (found)
            return must_strdup(found + strlen(prefix));
    }
    return NULL;
}

static bool cgroup_says(const char *process, const char *hierarchy, const char *mount, const char *name,
                        const char *state)
{
    AUTO_FREE char *cgroup = find_after(process, "cgroup", hierarchy);
    if (!cgroup)
        return false;
    AUTO_FREE char *folder = must_format("%s/%s", mount, cgroup);
    AUTO_FREE char *found = find_after(folder, name, state);
    return found;
}

/* `docker pause` and `systemctl freeze` leave a process's state as it was. */
static bool is_frozen(const char *process)
{
    return cgroup_says(process, "0::/", "/sys/fs/cgroup", "cgroup.events", "frozen 1") ||
           cgroup_says(process, "0::/", "/sys/fs/cgroup/unified", "cgroup.events", "frozen 1") ||
           cgroup_says(process, ":freezer:/", "/sys/fs/cgroup/freezer", "freezer.state", "FROZEN");
}

static bool is_traced_and_paused(const char *process)
{
    bool has_tracer = false, has_stopped_thread = false;
    AUTO_FREE char *pattern = must_format("%s/task/*", process);
    CLEANUP(globfree) glob_t threads = { 0 };
    glob(pattern, GLOB_NOSORT, NULL, &threads);
    for (size_t i = 0; i < threads.gl_pathc; i++) {
        AUTO_FREE char *name = find_after(threads.gl_pathv[i], "status", "Name:\t");
        AUTO_FREE char *state = find_after(threads.gl_pathv[i], "status", "State:\t");
        has_tracer |= name && text_ends_with(name, TRACER_THREAD_SUFFIX);
        has_stopped_thread |= state && (*state == 'T' || *state == 't');
    }
    return has_tracer && (has_stopped_thread || is_frozen(process));
}

static bool belongs_to(const char *process, uid_t user)
{
    AUTO_FREE char *ids = find_after(process, "status", "Uid:\t");
    uid_t real, effective;
    /* NOLINTNEXTLINE(cert-err34-c): the kernel writes these */
    return ids && sscanf(ids, "%u %u", &real, &effective) == 2 && (real == user || effective == user);
}

/* A process of another session daemon may have none. If its mappings are closed to us, it has to be assumed to. */
static bool may_have_buffers(const char *process)
{
    struct stat folder;
    AUTO_FREE char *any_mapping = find_after(process, "maps", "-");
    if (!any_mapping || stat(SHARED_MEMORY_FOLDER, &folder) < 0)
        return true;
    AUTO_FREE char *device = must_format(" %02x:%02x ", major(folder.st_dev), minor(folder.st_dev));
    AUTO_FREE char *mapping = find_after(process, "maps", device);
    return mapping;
}

pid_t paused_process_of(uid_t user)
{
    CLEANUP(globfree) glob_t processes = { 0 };
    glob("/proc/[1-9]*", GLOB_NOSORT, NULL, &processes);
    for (size_t i = 0; i < processes.gl_pathc; i++) {
        const char *process = processes.gl_pathv[i];
        if (belongs_to(process, user) && is_traced_and_paused(process) && may_have_buffers(process))
            return (pid_t)strtol(process + strlen("/proc/"), NULL, 10);
    }
    return 0;
}
