#include "capture/heap/heap_limit.h"

#include "capture/heap/headroom.h"
#include "capture/source/process_files.h"
#include "common/clock.h"
#include "common/shared.h"
#include "common/text.h"
#include "common/thread.h"
#include "proc/proc.h"
#include "proc/proc_file.h"

#include <limits.h>
#include <stdatomic.h>

#define MAX_SEARCHES 64
#define PATIENCE (3 * SECOND)
#define WAIT_STEP_US 2000
#define MAX_ENVIRONMENT (2 * MIB)
#define MAX_CONFIG (256 * KIB)
#define SMALLEST_DEFAULT (20 * MIB)
#define FULL_SHARE 0.9

struct heap_limit_search {
    uint32_t pid;
    uint64_t cgroup_bytes;
    _Atomic uint64_t limit_bytes;
    atomic_bool has_ended;
};

static atomic_uint searches;

static const char *find_variable(const struct heap_settings *settings, const char *prefix, const char *name)
{
    char start[64];
    FORMAT(start, "%sGC%s=", prefix, name);
    const char *end = settings->environment + settings->environment_size;
    for (const char *entry = settings->environment; entry < end; entry += strlen(entry) + 1)
        if (text_starts_with(entry, start))
            return entry + strlen(start);
    return NULL;
}

static uint64_t property(const struct heap_settings *settings, const char *prefix, const char *name)
{
    char key[64];
    FORMAT(key, "%s%s", prefix, name);
    const json_t *value = json_object_get(settings->properties, key);
    if (json_is_string(value))
        return strtoull(json_string_value(value), NULL, 0);
    return (uint64_t)MAX(json_integer_value(value), 0);
}

/* A variable is hexadecimal, and outranks the file. */
static uint64_t setting(const struct heap_settings *settings, const char *name)
{
    const char *text = find_variable(settings, "DOTNET_", name) ?: find_variable(settings, "COMPlus_", name);
    return text ? strtoull(text, NULL, 16) : property(settings, "System.GC.", name);
}

uint64_t heap_limit_of(const struct heap_settings *s)
{
    uint64_t parts = setting(s, "HeapHardLimitSOH") + setting(s, "HeapHardLimitLOH") + setting(s, "HeapHardLimitPOH");
    if (parts)
        return parts;

    uint64_t given_bytes = setting(s, "TotalPhysicalMemory");
    bool is_restricted = given_bytes || (s->cgroup_bytes && s->cgroup_bytes < s->host_bytes);
    uint64_t memory = given_bytes ?: MIN(s->cgroup_bytes ?: s->host_bytes, s->host_bytes);
    uint64_t percent = setting(s, "HeapHardLimitSOHPercent") + setting(s, "HeapHardLimitLOHPercent") +
                       setting(s, "HeapHardLimitPOHPercent");
    uint64_t whole = setting(s, "HeapHardLimit");
    if (!percent && whole)
        return whole;
    percent = percent ?: setting(s, "HeapHardLimitPercent");
    if (percent && percent < 100)
        return memory * percent / 100;
    return is_restricted && s->properties ? MAX(SMALLEST_DEFAULT, memory * 75 / 100) : 0;
}

static void read_link(uint32_t pid, const char *name, char out[static PATH_MAX])
{
    ssize_t length = readlink(proc_path(pid, name).text, out, PATH_MAX - 1);
    out[MAX(length, 0)] = '\0';
}

/* The file lies beside the program, or beside the assembly that `dotnet` was given. The caller frees the path. */
static char *config_path(uint32_t pid)
{
    char program[PATH_MAX], folder[PATH_MAX], arguments[16 * KIB];
    read_link(pid, "exe", program);
    if (!text_ends_with(program, "/dotnet"))
        return must_format("%s.runtimeconfig.json", program);
    read_link(pid, "cwd", folder);
    const char *end = arguments + proc_read(pid, "cmdline", arguments, sizeof arguments), *before = "";
    for (const char *word = arguments; word < end; before = word, word += strlen(word) + 1) {
        const char *base = *word == '/' ? "" : folder;
        if (text_equal(before, "--runtimeconfig"))
            return must_format("%s/%s", base, word);
        if (text_ends_with(word, ".dll"))
            return must_format("%s/%.*s.runtimeconfig.json", base, (int)(strlen(word) - strlen(".dll")), word);
    }
    return NULL;
}

/* NULL if the file cannot be read, and empty if it sets nothing. */
static json_t *read_properties(uint32_t pid)
{
    AUTO_FREE char *path = config_path(pid);
    AUTO_UNREF struct process_files *files = path ? process_files_open(pid) : NULL;
    CLEANUP(buffer_clear) struct buffer content = { 0 };
    if (!files || process_files_read(files, path, MAX_CONFIG, &content) < 0 || !content.size)
        return NULL;
    const char *text = (const char *)buffer_data(&content);
    size_t mark = content.size >= 3 && memcmp(text, "\xEF\xBB\xBF", 3) == 0 ? 3 : 0;
    json_auto_t *config = json_loadb(text + mark, content.size - mark, 0, NULL);
    if (!config)
        return NULL;
    return json_incref(json_get_path(config, "runtimeOptions.configProperties")) ?: json_object();
}

static void *run_search(void *argument)
{
    AUTO_UNREF struct heap_limit_search *search = argument;
    CLEANUP(buffer_clear)
    struct buffer environment = proc_file_read(proc_path(search->pid, "environ").text, MAX_ENVIRONMENT, NULL);
    size_t size = environment.size;
    if (size) { /* without it, any answer could be wrong */
        buffer_append(&environment, "", 1);
        json_auto_t *properties = read_properties(search->pid);
        uint64_t host_bytes = (uint64_t)sysconf(_SC_PHYS_PAGES) * (uint64_t)sysconf(_SC_PAGESIZE);
        search->limit_bytes = heap_limit_of(&(struct heap_settings){ (const char *)buffer_data(&environment), size,
                                                                     properties, host_bytes, search->cgroup_bytes });
    }
    search->has_ended = true;
    searches--;
    return NULL;
}

struct heap_limit_search *heap_limit_search_start(uint32_t pid, uint64_t cgroup_bytes)
{
    if (searches >= MAX_SEARCHES)
        return NULL;
    AUTO_UNREF struct heap_limit_search *search = shared_new(sizeof *search, NULL);
    search->pid = pid;
    search->cgroup_bytes = cgroup_bytes;
    searches++;
    if (thread_start_detached(run_search, shared_ref(search)))
        return shared_ref(search);
    searches--;
    shared_unref(search);
    return NULL;
}

uint64_t heap_limit_found(const struct heap_limit_search *search)
{
    return search ? search->limit_bytes : 0;
}

bool heap_limit_await(uint32_t pid, uint64_t cgroup_bytes, uint64_t *ret)
{
    AUTO_UNREF struct heap_limit_search *search = heap_limit_search_start(pid, cgroup_bytes);
    for (uint64_t deadline_ns = monotonic_ns() + PATIENCE; search && monotonic_ns() < deadline_ns; usleep(WAIT_STEP_US))
        if (search->has_ended) {
            *ret = search->limit_bytes;
            return true;
        }
    return false;
}

bool heap_is_too_full_for_session(uint32_t pid, uint64_t limit_bytes, double *ret_share)
{
    if (!limit_bytes)
        heap_limit_await(pid, headroom_of(pid).cgroup_limit, &limit_bytes);
    *ret_share = limit_bytes ? (double)heap_extent_of(pid).used_bytes / (double)limit_bytes : 0;
    return *ret_share >= FULL_SHARE;
}

bool heap_has_room_for_session(uint32_t pid, struct error *error)
{
    uint64_t limit = 0;
    heap_limit_await(pid, headroom_of(pid).cgroup_limit, &limit);
    return !limit || !heap_is_exhausted(heap_extent_of(pid), limit) ||
           fail(error, "its heap has reached its limit of %s, so a session could make it run out of memory",
                size_format((double)limit).text);
}
