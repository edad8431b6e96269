#include "stats/proc_usage.h"

#include "common/base.h"
#include "common/clock.h"

#include <elf.h>

#define HEX "0123456789abcdef"
#define CONTAINER_ID_LENGTH 64

/* Fields of /proc/PID/stat, from 1. */
enum { STAT_PARENT = 4, STAT_USER = 14, STAT_SYSTEM, STAT_THREADS = 20, STAT_START = 22, STAT_FIELDS };

size_t proc_read(uint32_t pid, const char *name, char *out, size_t size)
{
    char path[48];
    FORMAT(path, "/proc/%u/%s", pid, name);
    AUTO_FCLOSE FILE *file = fopen(path, "re");
    size_t length = file ? fread(out, 1, size - 1, file) : 0;
    out[length] = '\0';
    return length;
}

static uint64_t number_after(const char *text, const char *label)
{
    const char *at = strstr(text, label);
    return at ? strtoull(at + strlen(label), NULL, 10) : 0;
}

static bool read_stat(uint32_t pid, uint64_t *fields)
{
    char text[1024];
    proc_read(pid, "stat", text, sizeof text);
    const char *at = strrchr(text, ')'); /* the name before it can hold anything */
    for (int field = 3; at && field < STAT_FIELDS; field++)
        if ((at = strchr(at + 1, ' ')))
            fields[field] = strtoull(at, NULL, 10);
    return at && strrchr(text, ')')[2] != 'Z';
}

void proc_usage_take_cgroups(struct proc_usage *usage, char *cgroups)
{
    char *rest;
    for (char *part = strtok_r(cgroups, "/\n", &rest); part; part = strtok_r(NULL, "/\n", &rest)) {
        if (text_ends_with(part, ".service") || text_ends_with(part, ".scope"))
            FORMAT(usage->unit, "%s", part);
        /* Docker, containerd, CRI-O and Podman all put the id into the path: docker-ID.scope, or plain ID. */
        for (const char *at = part; *at; at += MAX(1, strspn(at, HEX)))
            if (strspn(at, HEX) == CONTAINER_ID_LENGTH)
                FORMAT(usage->container_id, "%.*s", CONTAINER_ID_LENGTH, at);
    }
}

/* The program's file is closed to other users, but the size of the address space shows in any case. */
static unsigned read_bits(uint32_t pid, uint64_t virtual_kib)
{
    char header[EI_NIDENT + 1];
    if (proc_read(pid, "exe", header, sizeof header) > EI_CLASS)
        return header[EI_CLASS] == ELFCLASS64 ? 64 : 32;
    return virtual_kib > 4 * MIB ? 64 : 0;
}

bool proc_usage_read(const struct identity *identity, struct proc_usage *ret)
{
    uint32_t pid = identity->host_pid;
    uint64_t stat[STAT_FIELDS] = { 0 }, tick_ns = SECOND / (uint64_t)sysconf(_SC_CLK_TCK);
    if (!pid || !read_stat(pid, stat))
        return false;
    uint64_t boot_ns = clock_ns(CLOCK_BOOTTIME), suspended_ns = minus_or_zero(boot_ns, monotonic_ns());
    *ret = (struct proc_usage){ .parent = stat[STAT_PARENT],
                                .threads = stat[STAT_THREADS],
                                .started_ns = minus_or_zero(stat[STAT_START] * tick_ns, suspended_ns),
                                .user_ns = stat[STAT_USER] * tick_ns,
                                .system_ns = stat[STAT_SYSTEM] * tick_ns };
    if (ret->started_ns > identity->first_seen_ns) /* the pid is another's by now */
        return false;

    char text[8 * KIB];
    proc_read(pid, "status", text, sizeof text);
    ret->uid = number_after(text, "\nUid:");
    ret->resident_bytes = number_after(text, "\nVmRSS:") * KIB;
    ret->bits = read_bits(pid, number_after(text, "\nVmSize:"));
    ret->has_io = proc_read(pid, "io", text, sizeof text);
    ret->read_bytes = number_after(text, "rchar:");
    ret->written_bytes = number_after(text, "wchar:");
    proc_read(pid, "cgroup", text, sizeof text);
    proc_usage_take_cgroups(ret, text);
    return true;
}
