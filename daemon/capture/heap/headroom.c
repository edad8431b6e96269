#include "capture/heap/headroom.h"

#include "common/text.h"
#include "proc/proc.h"
#include "proc/proc_cgroup.h"
#include "proc/proc_file.h"

#define MAX_SMAPS (64 * MIB)
#define MAX_SMALL_FILE (64 * KIB)

/* For a session, the runtime allocates a few hundred KB on the heap itself. The GC's own tables count towards its
 * limit. */
#define MANAGED_ROOM (512 * KIB)
#define GC_TABLES_DIVISOR 64

/* Empty if it cannot be read. The caller frees it. */
static char *read_text(const char *path, size_t limit)
{
    struct buffer text = proc_file_read(path, limit, NULL);
    buffer_append(&text, "", 1);
    return (char *)text.block;
}

/* Neighbouring mappings that may be the GC's. */
struct run {
    uint64_t end, committed;
    bool has_reserve;
};

/* The GC reserves one range, which it marks as not to be dumped ("dd"), and makes writable what it commits. The arenas
 * of malloc() may lie next to it, but they are marked as having no reserve ("nr"). So may a thread's stack, which
 * follows its guard page, and may have merged with the start of the range; of that, only what is resident counts. */
static uint64_t committed_by_gc(uint32_t pid)
{
    AUTO_FREE char *smaps = read_text(proc_path(pid, "smaps").text, MAX_SMAPS);
    struct run run = { 0 };
    uint64_t start = 0, end = 0, most = 0, resident = 0, guard_end = 0;
    bool is_anonymous = false;
    for (char *rest = smaps, *line; (line = strsep(&rest, "\n"));) {
        char *after;
        uint64_t address = strtoull(line, &after, 16);
        if (*after == '-') {
            start = address;
            end = strtoull(after + 1, NULL, 16);
            is_anonymous = !strchr(line, '/') && !strchr(line, '[');
        } else if (text_starts_with(line, "Rss:")) {
            resident = strtoull(line + strlen("Rss:"), NULL, 10) * KIB;
        } else if (text_starts_with(line, "VmFlags:")) {
            bool is_committed = strstr(line, " wr") && !strstr(line, " nr");
            bool is_reserve = !strstr(line, " rd") && strstr(line, " dd");
            if (!strstr(line, " rd") && !is_reserve)
                guard_end = end;
            if (!is_anonymous || (!is_committed && !is_reserve))
                continue;
            if (start != run.end)
                run = (struct run){ 0 };
            run.end = end;
            if (is_committed)
                run.committed += start == guard_end ? resident : end - start;
            run.has_reserve |= is_reserve;
            most = run.has_reserve ? MAX(most, run.committed) : most;
        }
    }
    return most;
}

struct heap_extent heap_extent_of(uint32_t pid)
{
    uint64_t touched = (proc_status_number(pid, "RssAnon:", 10) + proc_status_number(pid, "VmSwap:", 10)) * KIB;
    uint64_t committed = committed_by_gc(pid);
    return (struct heap_extent){ committed, committed ? MIN(committed, touched) : touched };
}

bool heap_is_exhausted(struct heap_extent heap, uint64_t limit)
{
    return limit && (heap.committed_bytes ?: heap.used_bytes) + limit / GC_TABLES_DIVISOR + MANAGED_ROOM > limit;
}

struct headroom headroom_of(uint32_t pid)
{
    static const char label[] = "MemAvailable:";
    AUTO_FREE char *host = read_text("/proc/meminfo", MAX_SMALL_FILE);
    AUTO_FREE char *cgroups = read_text(proc_path(pid, "cgroup").text, MAX_SMALL_FILE);
    const char *line = strstr(host, label);
    uint64_t of_host = line ? strtoull(line + strlen(label), NULL, 10) * KIB : 0;
    struct cgroup_memory cgroup = cgroup_memory_read(CGROUP_ROOT, cgroups);
    uint64_t of_cgroup = cgroup.limit_bytes ? minus_or_zero(cgroup.limit_bytes, cgroup.used_bytes) : UINT64_MAX;
    return (struct headroom){ MIN(of_host, of_cgroup), cgroup.smallest_bytes };
}
