#include "proc/proc_usage.h"

#include "common/text.h"

#include <elf.h>

static uint64_t number_after(const char *text, const char *label)
{
    const char *at = strstr(text, label);
    return at ? strtoull(at + strlen(label), NULL, 10) : 0;
}

void proc_usage_take_cgroups(struct proc_usage *usage, const char *cgroups)
{
    struct origin origin = { 0 };
    origin_take_cgroups(&origin, cgroups);
    FORMAT(usage->unit, "%s", origin.unit);
    FORMAT(usage->container_id, "%s", origin.container);
}

/* The program's file is closed to other users, but the size of the address space shows in any case. */
static unsigned read_bits(uint32_t pid, uint64_t virtual_bytes)
{
    char header[EI_NIDENT + 1];
    if (proc_read(pid, "exe", header, sizeof header) > EI_CLASS)
        return header[EI_CLASS] == ELFCLASS64 ? 64 : 32;
    return virtual_bytes > UINT32_MAX ? 64 : 0;
}

bool proc_usage_read(uint32_t pid, uint64_t alive_ns, struct proc_usage *ret)
{
    struct proc_stat stat;
    if (!pid || !proc_read_stat(pid, &stat) || stat.is_zombie)
        return false;
    *ret = (struct proc_usage){ .parent = stat.of[STAT_PARENT],
                                .threads = stat.of[STAT_THREADS],
                                .minor_faults = stat.of[STAT_MINOR_FAULTS],
                                .major_faults = stat.of[STAT_MAJOR_FAULTS],
                                .started_ns = stat.started_ns,
                                .user_ns = proc_ticks_to_ns(stat.of[STAT_USER]),
                                .system_ns = proc_ticks_to_ns(stat.of[STAT_SYSTEM]) };
    if (ret->started_ns > alive_ns) /* the pid is another's by now */
        return false;

    char text[8 * KIB];
    proc_read(pid, "status", text, sizeof text);
    ret->uid = number_after(text, "\nUid:");
    ret->resident_bytes = number_after(text, "\nVmRSS:") * KIB;
    ret->virtual_bytes = number_after(text, "\nVmSize:") * KIB;
    ret->has_io = proc_read(pid, "io", text, sizeof text);
    ret->read_bytes = number_after(text, "rchar:");
    ret->written_bytes = number_after(text, "wchar:");
    return true;
}

void proc_usage_describe(uint32_t pid, struct proc_usage *usage)
{
    char cgroups[8 * KIB];
    proc_read(pid, "cgroup", cgroups, sizeof cgroups);
    proc_usage_take_cgroups(usage, cgroups);
    usage->bits = read_bits(pid, usage->virtual_bytes);
}
