#include "cli/doctor/socket.h"

#include "common/text.h"
#include "proc/proc.h"
#include "proc/proc_file.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <linux/openat2.h>
#include <sys/syscall.h>

#define SOCKET_PREFIX "lttng-ust-sock-"
#define MAX_TRACER_BYTES (32 * MIB)

/* Where a tracer looks for root's session daemon. It is a constant in the library. */
struct sought_socket {
    char folder[108];
    unsigned number; /* 0 if the library could not be read */
};

/* A killed daemon of an earlier version may have left its socket behind, so the highest counts. */
unsigned socket_number_in(const char *run_folder)
{
    unsigned highest = 0;
    DIR *folder = opendir(run_folder);
    if (!folder)
        return 0;
    for (const struct dirent *entry; (entry = readdir(folder));) {
        uint64_t number;
        if (text_starts_with(entry->d_name, SOCKET_PREFIX) &&
            text_to_number(entry->d_name + strlen(SOCKET_PREFIX), &number))
            highest = MAX(highest, (unsigned)number);
    }
    closedir(folder);
    return highest;
}

/* Only root may use map_files, but only there is a library that an upgrade has since replaced. */
static struct buffer read_tracer(uint32_t pid)
{
    AUTO_FREE char *line = proc_find_mapping(pid, TRACER);
    if (!line)
        return (struct buffer){ 0 };
    line[strcspn(line, "\n")] = '\0';
    char *rest;
    uint64_t start = strtoull(line, &rest, 16), end = strtoull(rest + 1, NULL, 16);
    AUTO_FREE char *mapped = must_format("/proc/%u/map_files/%" PRIx64 "-%" PRIx64, pid, start, end);
    AUTO_FREE char *named = must_format("/proc/%u/root%s", pid, strchr(line, '/'));
    return proc_file_read(access(mapped, R_OK) == 0 ? mapped : named, MAX_TRACER_BYTES, NULL);
}

static struct sought_socket socket_sought_by(uint32_t pid)
{
    static const char needle[] = "/" SOCKET_PREFIX;
    struct sought_socket sought = { SYSTEM_RUN_FOLDER, 0 };
    CLEANUP(buffer_clear) struct buffer library = read_tracer(pid);
    buffer_append(&library, "", 1);
    const char *bytes = (const char *)buffer_data(&library);
    const char *name = memmem(bytes, library.size, needle, strlen(needle));
    if (!name)
        return sought;
    const char *path = name;
    while (path > bytes && path[-1])
        path--;
    FORMAT(sought.folder, "%.*s", (int)(name - path), path);
    sought.number = (unsigned)strtoul(name + strlen(needle), NULL, 10);
    return sought;
}

/* A link such as /var/run has to be followed inside the process's root, and not in ours. */
static bool lacks_socket(uint32_t pid, const char *folder, unsigned number)
{
    AUTO_FREE char *path = must_format("%s/" SOCKET_PREFIX "%u", folder, number);
    AUTO_CLOSE int root = open(proc_path(pid, "root").text, O_PATH | O_CLOEXEC);
    struct open_how how = { .flags = O_PATH | O_CLOEXEC, .resolve = RESOLVE_IN_ROOT | RESOLVE_NO_MAGICLINKS };
    AUTO_CLOSE int file = (int)syscall(SYS_openat2, root, path, &how, sizeof how);
    return file < 0 && (errno == ENOENT || errno == ENOTDIR);
}

static void explain_other_version(struct checklist *list, uint32_t pid, unsigned sought, unsigned offered)
{
    AUTO_FREE char *mapping = proc_find_mapping(pid, TRACER);
    AUTO_FREE char *restart = must_format("ps -o unit,args -p %u  # then restart that, to load the new tracer", pid);
    checklist_add(
        list, GRADE_PROBLEM,
        mapping && strstr(mapping, " (deleted)")
            ? restart
            : "lttng-sessiond --version  # give its image or folder the liblttng-ust of that version",
        "its tracer is of another LTTng version than the session daemon: it waits for the socket " SOCKET_PREFIX
        "%u, and the daemon's is " SOCKET_PREFIX "%u",
        sought, offered);
}

static void explain_missing_folder(struct checklist *list, uint32_t pid, const char *folder, unsigned number)
{
    AUTO_FREE char *word = text_shell_word(folder);
    if (lacks_socket(pid, SYSTEM_RUN_FOLDER, number)) {
        AUTO_FREE char *mount = must_format(
            "docker run --volume " SYSTEM_RUN_FOLDER ":%s:ro ...  # or BindReadOnlyPaths= in its unit", word);
        checklist_add(list, GRADE_PROBLEM, mount, "it cannot see the session daemon's socket in " SYSTEM_RUN_FOLDER);
        return;
    }
    AUTO_FREE char *link = must_format(
        "mkdir -p \"$(dirname %s)\" && ln -sT " SYSTEM_RUN_FOLDER " %s  # in its image; then restart it", word, word);
    checklist_add(list, GRADE_PROBLEM, link,
                  "it has " SYSTEM_RUN_FOLDER ", but its tracer looks in %s, and its image has no link that leads from "
                  "there to it",
                  folder);
}

bool explain_unreachable_socket(struct checklist *list, uint32_t pid, const char *run_folder)
{
    unsigned offered = socket_number_in(run_folder);
    bool is_system = text_equal(run_folder, SYSTEM_RUN_FOLDER);
    if (!offered) {
        if (is_system)
            checklist_add(list, GRADE_PROBLEM,
                          AS_ROOT("lttng-sessiond --daemonize  # in a container, mount the host's folder instead"),
                          "there is no session daemon's socket in " SYSTEM_RUN_FOLDER);
        return is_system;
    }
    struct sought_socket sought = socket_sought_by(pid);
    if (sought.number && sought.number != offered) {
        explain_other_version(list, pid, sought.number, offered);
        return true;
    }
    if (!is_system || !lacks_socket(pid, sought.folder, offered))
        return false;
    explain_missing_folder(list, pid, sought.folder, offered);
    return true;
}
