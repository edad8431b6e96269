#include "proc/proc_cgroup.h"

#include "common/clock.h"
#include "common/hash.h"
#include "common/text.h"
#include "proc/proc_file.h"

#include <limits.h>

#define MAX_QUOTAS 64
#define NO_LIMIT (UINT64_C(1) << 62) /* version 1 shows a number just below 2^63 */

/* A cgroup on the way from a process's own to the root. */
struct level {
    char folder[PATH_MAX];
    size_t mount_length;
    bool is_v1;
};

static bool lists(const char *controllers, const char *wanted)
{
    AUTO_FREE char *copy = must_strdup(controllers);
    for (char *rest = copy, *name; (name = strsep(&rest, ","));)
        if (text_equal(name, wanted))
            return true;
    return false;
}

/* A line is ID:CONTROLLERS:PATH. A controller that no line names belongs to version 2, whose line names none. */
static bool find_own_level(const char *root, const char *cgroups, const char *controller, struct level *ret)
{
    AUTO_FREE char *copy = must_strdup(cgroups);
    const char *path = NULL;
    ret->is_v1 = false;
    for (char *rest = copy, *line; !ret->is_v1 && (line = strsep(&rest, "\n"));) {
        strsep(&line, ":");
        const char *controllers = strsep(&line, ":");
        ret->is_v1 = line && lists(controllers, controller);
        if (ret->is_v1 || (line && !*controllers))
            path = line;
    }
    if (!path || text_starts_with(path, "/..")) /* it lies outside our cgroup namespace */
        return false;
    FORMAT(ret->folder, "%s%s%s", root, ret->is_v1 ? "/" : "", ret->is_v1 ? controller : "");
    ret->mount_length = strlen(ret->folder);
    format_into(ret->folder + ret->mount_length, sizeof ret->folder - ret->mount_length, "%s",
                text_equal(path, "/") ? "" : path);
    return true;
}

static bool go_up(struct level *level)
{
    char *slash = strrchr(level->folder + level->mount_length, '/');
    if (slash)
        *slash = '\0';
    return slash;
}

/* It starts with a newline, so that every line does. The caller frees it. */
static char *read_text(const struct level *level, const char *name)
{
    AUTO_FREE char *path = must_format("%s/%s", level->folder, name);
    CLEANUP(buffer_clear) struct buffer content = proc_file_read(path, 16 * KIB, NULL);
    return must_format("\n%.*s", (int)content.size, content.size ? (const char *)buffer_data(&content) : "");
}

/* 0 if the file is missing, or says "max" or "-1". */
static uint64_t read_number(const struct level *level, const char *name)
{
    AUTO_FREE char *text = read_text(level, name);
    uint64_t number = strtoull(text, NULL, 10);
    return number < NO_LIMIT ? number : 0;
}

static uint64_t number_after(const char *text, const char *label)
{
    const char *at = strstr(text, label);
    return at ? strtoull(at + strlen(label), NULL, 10) : 0;
}

static bool read_usage(const struct level *level, uint64_t *ret)
{
    uint64_t charged = read_number(level, level->is_v1 ? "memory.usage_in_bytes" : "memory.current");
    if (!charged)
        return false;
    AUTO_FREE char *parts = read_text(level, "memory.stat");
    uint64_t cached = number_after(parts, level->is_v1 ? "\ntotal_inactive_file " : "\ninactive_file ") +
                      number_after(parts, level->is_v1 ? "\ntotal_active_file " : "\nactive_file ");
    *ret = minus_or_zero(charged, cached);
    return true;
}

struct cgroup_memory cgroup_memory_read(const char *root, const char *cgroups)
{
    struct cgroup_memory memory = { 0 };
    struct level own;
    if (!find_own_level(root, cgroups, "memory", &own))
        return memory;
    struct level level = own;
    do {
        uint64_t used, limit = read_number(&level, level.is_v1 ? "memory.limit_in_bytes" : "memory.max");
        if (!limit || !read_usage(&level, &used))
            continue;
        uint64_t smallest = MIN(limit, memory.smallest_bytes ?: limit);
        if (!memory.has_usage || minus_or_zero(limit, used) < minus_or_zero(memory.limit_bytes, memory.used_bytes))
            memory = (struct cgroup_memory){ .has_usage = true, .used_bytes = used, .limit_bytes = limit };
        memory.smallest_bytes = smallest;
    } while (go_up(&level));
    if (!memory.has_usage)
        memory.has_usage = read_usage(&own, &memory.used_bytes);
    return memory;
}

static bool read_quota(const struct level *level, uint64_t *ret_quota_us, uint64_t *ret_period_us)
{
    if (level->is_v1) {
        *ret_quota_us = read_number(level, "cpu.cfs_quota_us");
        *ret_period_us = *ret_quota_us ? read_number(level, "cpu.cfs_period_us") : 0;
    } else {
        AUTO_FREE char *text = read_text(level, "cpu.max");
        *ret_quota_us = strtoull(text, NULL, 10);
        *ret_period_us = number_after(text, " ");
    }
    return *ret_quota_us && *ret_period_us;
}

/* Nothing at first sight of a cgroup, whose past is not that of the process. */
static uint64_t gain(const struct id_map *before, struct id_map *now, const struct level *level, uint64_t value)
{
    uint64_t key = XXH3_64bits(level->folder, strlen(level->folder)) | 1;
    const uint64_t *last = id_map_find(before, key);
    uint64_t *kept = id_map_add(now, key, MAX_QUOTAS);
    if (kept)
        *kept = value;
    return last ? minus_or_zero(value, *last) : 0;
}

void cgroup_cpu_read(struct cgroup_cpu *cpu, const char *root, const char *cgroups)
{
    struct cgroup_cpu now = { .throttled_ns = cpu->throttled_ns, .exhausted_ns = cpu->exhausted_ns };
    struct level level;
    for (bool has_level = find_own_level(root, cgroups, "cpu", &level); has_level; has_level = go_up(&level)) {
        uint64_t quota_us, period_us;
        if (!read_quota(&level, &quota_us, &period_us))
            continue;
        uint64_t limit_ns = (uint64_t)((double)quota_us / (double)period_us * (double)SECOND);
        now.limit_ns = MIN(limit_ns, now.limit_ns ?: limit_ns);

        AUTO_FREE char *counts = read_text(&level, "cpu.stat");
        if (!strstr(counts, "\nnr_throttled "))
            continue;
        uint64_t throttled_ns = gain(&cpu->throttled_by_folder, &now.throttled_by_folder, &level,
                                     level.is_v1 ? number_after(counts, "\nthrottled_time ")
                                                 : number_after(counts, "\nthrottled_usec ") * MICROSECOND);
        uint64_t periods =
            gain(&cpu->periods_by_folder, &now.periods_by_folder, &level, number_after(counts, "\nnr_throttled "));
        now.throttled_ns = MAX(now.throttled_ns, cpu->throttled_ns + throttled_ns);
        now.exhausted_ns = MAX(now.exhausted_ns, cpu->exhausted_ns + periods * period_us * MICROSECOND);
    }
    cgroup_cpu_clear(cpu);
    *cpu = now;
}

void cgroup_cpu_clear(struct cgroup_cpu *cpu)
{
    id_map_clear(&cpu->throttled_by_folder);
    id_map_clear(&cpu->periods_by_folder);
}
