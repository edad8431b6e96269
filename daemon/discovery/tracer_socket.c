#include "discovery/tracer_socket.h"

#include "common/text.h"
#include "proc/proc.h"
#include "proc/proc_file.h"

#include <dirent.h>
#include <inttypes.h>
#include <sys/stat.h>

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

char *lttng_home_of(uint32_t pid)
{
    return proc_find(pid, "environ", '\0', "LTTNG_HOME=") ?: proc_find(pid, "environ", '\0', "HOME=");
}

char *private_run_folder_of(uint32_t pid)
{
    AUTO_FREE char *home = lttng_home_of(pid);
    return must_format("%s/.lttng", home ?: "");
}

static char *socket_path(const char *folder, unsigned number)
{
    return must_format("%s/" SOCKET_PREFIX "%u", folder, number);
}

static bool lacks_socket(uint32_t pid, const char *folder, unsigned number)
{
    AUTO_FREE char *path = socket_path(folder, number);
    return proc_lacks_file(pid, path);
}

static struct obstacle other_version(uint32_t pid, unsigned sought, unsigned offered)
{
    AUTO_FREE char *mapping = proc_find_mapping(pid, TRACER);
    AUTO_FREE char *restart = must_format("ps -o unit,args -p %u  # then restart that, to load the new tracer", pid);
    return obstacle_new(
        OBSTACLE_OTHER_TRACER_VERSION,
        mapping && strstr(mapping, " (deleted)")
            ? restart
            : "lttng-sessiond --version  # give its image or folder the liblttng-ust of that version",
        "its tracer is of another LTTng version than the session daemon: it waits for the socket " SOCKET_PREFIX
        "%u, and the daemon's is " SOCKET_PREFIX "%u",
        sought, offered);
}

static struct obstacle missing_folder(uint32_t pid, const char *folder, unsigned number)
{
    AUTO_FREE char *word = text_shell_word(folder);
    if (lacks_socket(pid, SYSTEM_RUN_FOLDER, number)) {
        AUTO_FREE char *mount = must_format(
            "docker run --volume " SYSTEM_RUN_FOLDER ":%s:ro ...  # or BindReadOnlyPaths= in its unit", word);
        return obstacle_new(OBSTACLE_NO_SESSION_DAEMON, mount,
                            "it cannot see the session daemon's socket in " SYSTEM_RUN_FOLDER);
    }
    AUTO_FREE char *link = must_format(
        "mkdir -p \"$(dirname %s)\" && ln -sT " SYSTEM_RUN_FOLDER " %s  # in its image; then restart it", word, word);
    return obstacle_new(OBSTACLE_NO_SESSION_DAEMON, link,
                        "it has " SYSTEM_RUN_FOLDER
                        ", but its tracer looks in %s, and its image has no link that leads "
                        "from there to it",
                        folder);
}

struct obstacle obstacle_at_socket(uint32_t pid, const char *run_folder)
{
    unsigned offered = socket_number_in(run_folder);
    bool is_system = text_equal(run_folder, SYSTEM_RUN_FOLDER);
    if (!offered && is_system)
        return obstacle_new(OBSTACLE_NO_SESSION_DAEMON,
                            AS_ROOT("lttng-sessiond --daemonize  # in a container, mount the host's folder instead"),
                            "there is no session daemon's socket in " SYSTEM_RUN_FOLDER);
    struct sought_socket sought = socket_sought_by(pid);
    if (offered && sought.number && sought.number != offered)
        return other_version(pid, sought.number, offered);
    if (is_system && lacks_socket(pid, sought.folder, offered))
        return missing_folder(pid, sought.folder, offered);
    return (struct obstacle){ 0 };
}

bool tracer_seeks_socket_in(uint32_t pid, const char *run_folder)
{
    unsigned offered = socket_number_in(run_folder);
    if (!offered)
        return false;
    struct sought_socket sought = socket_sought_by(pid);
    AUTO_FREE char *private_folder = private_run_folder_of(pid);
    const char *folder = text_equal(run_folder, SYSTEM_RUN_FOLDER) ? sought.folder : private_folder;
    AUTO_FREE char *its_path = socket_path(folder, sought.number ?: offered);
    AUTO_FREE char *our_path = socket_path(run_folder, offered);
    AUTO_CLOSE int file = proc_open_path(pid, its_path);
    struct stat its, ours;
    return file >= 0 && fstat(file, &its) == 0 && stat(our_path, &ours) == 0 && its.st_dev == ours.st_dev &&
           its.st_ino == ours.st_ino;
}
