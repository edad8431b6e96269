#include "proc/proc.h"

#include "common/buffer_text.h"
#include "common/clock.h"
#include "common/text.h"
#include "proc/proc_file.h"

#include <errno.h>
#include <fcntl.h>
#include <linux/openat2.h>
#include <sys/stat.h>
#include <sys/syscall.h>

#define MAX_FILE (32 * MIB)

struct proc_path proc_path(uint32_t pid, const char *name)
{
    struct proc_path path;
    FORMAT(path.text, "/proc/%u/%s", pid, name);
    return path;
}

size_t proc_read(uint32_t pid, const char *name, char *out, size_t size)
{
    CLEANUP(buffer_clear) struct buffer content = proc_file_read(proc_path(pid, name).text, size - 1, NULL);
    if (content.size)
        memcpy(out, buffer_data(&content), content.size);
    out[content.size] = '\0';
    return content.size;
}

static char *find_entry(uint32_t pid, const char *name, int separator, const char *needle, bool is_prefix)
{
    CLEANUP(buffer_clear)
    struct buffer content = proc_file_read(proc_path(pid, name).text, MAX_FILE, is_prefix ? NULL : needle);
    size_t size = content.size;
    buffer_append(&content, "", 1);
    for (char *entry = (char *)content.block, *end = entry + size, *stop; entry < end; entry = stop + 1) {
        stop = memchr(entry, separator, (size_t)(end - entry)) ?: end;
        size_t length = (size_t)(stop - entry) + (stop < end), skipped = is_prefix ? strlen(needle) : 0;
        if (is_prefix ? text_starts_with(entry, needle) : memmem(entry, length, needle, strlen(needle)) != NULL)
            return must(strndup(entry + skipped, length - skipped));
    }
    return NULL;
}

char *proc_find(uint32_t pid, const char *name, int separator, const char *prefix)
{
    return find_entry(pid, name, separator, prefix, true);
}

char *proc_find_mapping(uint32_t pid, const char *part)
{
    return find_entry(pid, "maps", '\n', part, false);
}

char *proc_runtime_variable(uint32_t pid, const char *name)
{
    char current[64], legacy[64];
    FORMAT(current, "DOTNET_%s=", name);
    FORMAT(legacy, "COMPlus_%s=", name);
    return proc_find(pid, "environ", '\0', current) ?: proc_find(pid, "environ", '\0', legacy);
}

void proc_read_environment(uint32_t pid, struct origin *origin)
{
    CLEANUP(buffer_clear) struct buffer content = proc_file_read(proc_path(pid, "environ").text, MAX_FILE, NULL);
    size_t size = content.size, count = 0;
    buffer_append(&content, "", 1);
    AUTO_FREE char **variables = NULL;
    for (char *entry = (char *)content.block, *end = entry + size; entry < end; entry += strlen(entry) + 1)
        APPEND(variables, count, entry);
    APPEND(variables, count, NULL);
    origin_take_environment(origin, variables, "");
}

uint64_t proc_ticks_to_ns(uint64_t ticks)
{
    return ticks * (SECOND / (uint64_t)sysconf(_SC_CLK_TCK));
}

bool proc_read_stat(uint32_t pid, struct proc_stat *ret)
{
    char text[1024];
    proc_read(pid, "stat", text, sizeof text);
    const char *at = strrchr(text, ')'); /* the name before it can hold anything */
    *ret = (struct proc_stat){ .is_zombie = at && text_starts_with(at, ") Z") };
    for (int field = 3; at && field < STAT_FIELDS; field++)
        if ((at = strchr(at + 1, ' ')))
            ret->of[field] = strtoull(at, NULL, 10);
    uint64_t boot_ns = clock_ns(CLOCK_BOOTTIME), suspended_ns = minus_or_zero(boot_ns, monotonic_ns());
    ret->started_ns = MAX(1, minus_or_zero(proc_ticks_to_ns(ret->of[STAT_START]), suspended_ns));
    return at;
}

uint32_t proc_inner_pid(uint32_t pid, bool *ret_is_nested)
{
    AUTO_FREE char *pids = proc_find(pid, "status", '\n', "NSpid:");
    const char *last = pids ? strrchr(pids, '\t') : NULL;
    *ret_is_nested = last != pids;
    return last ? (uint32_t)strtoul(last, NULL, 10) : 0;
}

uint64_t proc_pid_namespace(uint32_t pid)
{
    struct stat status;
    return stat(proc_path(pid, "ns/pid").text, &status) == 0 ? status.st_ino : 0;
}

uint64_t proc_status_number(uint32_t pid, const char *label, int base)
{
    AUTO_FREE char *value = proc_find(pid, "status", '\n', label);
    return value ? strtoull(value, NULL, base) : 0;
}

char *proc_read_all(uint32_t pid, const char *name)
{
    struct buffer content = proc_file_read(proc_path(pid, name).text, MAX_FILE, NULL);
    return buffer_take_text(&content);
}

int proc_open_path(uint32_t pid, const char *path)
{
    AUTO_CLOSE int root = open(proc_path(pid, "root").text, O_PATH | O_DIRECTORY | O_CLOEXEC);
    struct open_how how = { .flags = O_PATH | O_CLOEXEC, .resolve = RESOLVE_IN_ROOT | RESOLVE_NO_MAGICLINKS };
    return root < 0 ? -1 : (int)syscall(SYS_openat2, root, path, &how, sizeof how);
}

bool proc_lacks_file(uint32_t pid, const char *path)
{
    AUTO_CLOSE int file = proc_open_path(pid, path);
    return file < 0 && (errno == ENOENT || errno == ENOTDIR);
}
