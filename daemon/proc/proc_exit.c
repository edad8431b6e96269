#include "proc/proc_exit.h"

#include "common/text.h"
#include "proc/proc.h"
#include "proc/proc_file.h"

#include <sys/ioctl.h>

/* struct pidfd_info of Linux 6.15, which the headers of older systems lack. */
struct pidfd_facts {
    uint64_t mask, cgroup_id;
    uint32_t ids[11];
    int32_t exit_status;
};
#define PIDFD_GET_FACTS _IOWR(0xFF, 11, struct pidfd_facts)
#define PIDFD_FACT_EXIT 8

bool proc_exit_status(int pidfd, uint32_t pid, uint64_t start_ticks, int *ret)
{
    /* The descriptor tells once the parent has collected the process. */
    struct pidfd_facts facts = { .mask = PIDFD_FACT_EXIT };
    if (ioctl(pidfd, PIDFD_GET_FACTS, &facts) == 0 && facts.mask & PIDFD_FACT_EXIT) {
        *ret = facts.exit_status;
        return true;
    }
    /* Until then /proc does, but it shows 0 to those who may not trace the process. */
    struct proc_stat stat;
    if (!proc_read_stat(pid, &stat) || !stat.is_zombie || stat.of[STAT_START] != start_ticks || !stat.of[STAT_EXIT])
        return false;
    *ret = (int)stat.of[STAT_EXIT];
    return true;
}

static char *cgroup_file(const char *cgroups, const char *label, const char *mount, const char *name)
{
    const char *line = strstr(cgroups, label);
    if (!line)
        return NULL;
    const char *path = line + strlen(label);
    return must_format("/sys/fs/cgroup%s/%.*s/%s", mount, (int)strcspn(path, "\n"), path, name);
}

char *proc_oom_file(const char *cgroups)
{
    return cgroup_file(cgroups, ":memory:/", "/memory", "memory.oom_control")
               ?: cgroup_file(cgroups, "0::/", "", "memory.events");
}

bool proc_oom_kills(const char *file, uint64_t *ret)
{
    static const char label[] = "\noom_kill ";
    CLEANUP(buffer_clear) struct buffer content = proc_file_read(file, 64 * KIB, label + 1);
    buffer_append(&content, "", 1);
    const char *line = strstr((const char *)buffer_data(&content), label);
    if (line)
        *ret = strtoull(line + strlen(label), NULL, 10);
    return line;
}
