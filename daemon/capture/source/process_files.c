#include "capture/source/process_files.h"

#include "common/cursor.h"
#include "common/shared.h"
#include "proc/proc.h"

#include <errno.h>
#include <fcntl.h>
#include <linux/capability.h>
#include <linux/posix_acl.h>
#include <sys/stat.h>
#include <sys/xattr.h>

#define MAX_DEPTH 64
#define MAX_LINKS 40 /* as in the kernel */
#define MAX_ACL_BYTES 4096

/* The kernel cannot be left to check: taking on the process's ids needs CAP_SETUID, which the service does not have. */
struct process_files {
    int root;
    uid_t user;
    gid_t *groups; /* owned */
    size_t group_count;
    bool reads_everything;
    bool is_of_recording;
    char program[PATH_MAX], program_folder[PATH_MAX];
};

/* The folders from the root down to where a path has led so far, and then the file. Going back along them, and never
 * through "..", keeps a walk inside the root even if a folder is moved meanwhile. */
struct walk {
    int steps[MAX_DEPTH];
    size_t depth;
};

struct fd_path {
    char text[32];
};

static void release_files(void *block)
{
    struct process_files *files = block;
    close_at(&files->root);
    free(files->groups);
}

/* Of the real, effective, saved and file-system ids, the last is the one that counts. */
static bool read_file_system_id(uint32_t host_pid, const char *prefix, uint32_t *ret)
{
    AUTO_FREE char *line = proc_find(host_pid, "status", '\n', prefix);
    const char *last = line ? strrchr(line, '\t') : NULL;
    *ret = last ? (uint32_t)strtoul(last, NULL, 10) : 0;
    return last;
}

static bool read_credentials(struct process_files *files, uint32_t host_pid)
{
    gid_t group;
    AUTO_FREE char *groups = proc_find(host_pid, "status", '\n', "Groups:");
    AUTO_FREE char *capabilities = proc_find(host_pid, "status", '\n', "CapEff:");
    if (!groups || !capabilities || !read_file_system_id(host_pid, "Uid:", &files->user) ||
        !read_file_system_id(host_pid, "Gid:", &group))
        return false;
    APPEND(files->groups, files->group_count, group);
    for (char *rest = groups, *end;; rest = end) {
        group = (gid_t)strtoul(rest, &end, 10);
        if (end == rest)
            break;
        APPEND(files->groups, files->group_count, group);
    }
    /* Anyone can have capabilities in a user namespace of their own, so only root's count. */
    files->reads_everything =
        files->user == 0 && strtoull(capabilities, NULL, 16) & (1 << CAP_DAC_OVERRIDE | 1 << CAP_DAC_READ_SEARCH);
    return true;
}

struct process_files *process_files_open(uint32_t host_pid)
{
    AUTO_UNREF struct process_files *files = shared_new(sizeof *files, release_files);
    files->root = open(proc_path(host_pid, "root").text, O_PATH | O_DIRECTORY | O_CLOEXEC);
    if (files->root < 0 || !read_credentials(files, host_pid))
        return NULL;
    char *folder = files->program_folder;
    if (readlink(proc_path(host_pid, "exe").text, files->program, sizeof files->program - 1) > 0) {
        FORMAT(files->program_folder, "%s", files->program);
        *(strrchr(folder, '/') ?: folder) = '\0';
    }
    return shared_ref(files);
}

struct process_files *process_files_of_recording(const char *folder)
{
    struct process_files *files = process_files_open((uint32_t)getpid());
    if (files) {
        files->is_of_recording = true;
        *files->program = '\0';
        FORMAT(files->program_folder, "%s", folder);
    }
    return files;
}

const char *process_files_program_folder(const struct process_files *files)
{
    return files->program_folder;
}

/* A descriptor that was opened with O_PATH can only be used through its name. */
static struct fd_path fd_path(int fd)
{
    struct fd_path path;
    FORMAT(path.text, "/proc/self/fd/%d", fd);
    return path;
}

static bool is_in_group(const struct process_files *files, gid_t group)
{
    for (size_t i = 0; i < files->group_count; i++)
        if (files->groups[i] == group)
            return true;
    return false;
}

/* For anyone but the owner. Where there is an ACL, the group's bits of the mode are its mask. */
static bool acl_allows(const struct process_files *files, struct cursor acl, const struct stat *status, unsigned right)
{
    bool is_member = false, has_right = false;
    unsigned masked_right = right & status->st_mode >> 3;
    cursor_u32(&acl); /* the version */
    while (cursor_left(&acl)) {
        unsigned tag = cursor_u16(&acl), rights = cursor_u16(&acl), id = cursor_u32(&acl);
        if (tag == ACL_USER && id == files->user)
            return rights & masked_right;
        if ((tag == ACL_GROUP && is_in_group(files, id)) ||
            (tag == ACL_GROUP_OBJ && is_in_group(files, status->st_gid))) {
            is_member = true;
            has_right |= (rights & masked_right) != 0;
        }
    }
    return is_member ? has_right : status->st_mode & right;
}

/* The right is R_OK or X_OK. */
static bool is_allowed(const struct process_files *files, int fd, unsigned right)
{
    struct stat status;
    if (fstat(fd, &status) < 0)
        return false;
    if (files->reads_everything)
        return true;
    if (status.st_uid == files->user)
        return status.st_mode >> 6 & right;
    uint8_t acl[MAX_ACL_BYTES];
    ssize_t size = getxattr(fd_path(fd).text, "system.posix_acl_access", acl, sizeof acl);
    if (size > 0)
        return acl_allows(files, cursor_over(acl, (size_t)size), &status, right);
    if (size < 0 && errno != ENODATA && errno != ENOTSUP)
        return false;
    return status.st_mode >> (is_in_group(files, status.st_gid) ? 3 : 0) & right;
}

static void walk_back(struct walk *walk, size_t depth)
{
    while (walk->depth > depth)
        close(walk->steps[--walk->depth]);
}

static void walk_clear(struct walk *walk)
{
    walk_back(walk, 0);
}

static int walk_position(const struct walk *walk, const struct process_files *files)
{
    return walk->depth ? walk->steps[walk->depth - 1] : files->root;
}

/* Takes one step. If it meets a link, it stays where it is and gives the link's target, which is otherwise empty. */
static int walk_step(struct walk *walk, const struct process_files *files, const char *name, char target[PATH_MAX])
{
    target[0] = '\0';
    if (!*name || text_equal(name, "."))
        return 0;
    if (!is_allowed(files, walk_position(walk, files), X_OK))
        return -EACCES;
    if (text_equal(name, "..")) {
        walk_back(walk, minus_or_zero(walk->depth, 1));
        return 0;
    }
    if (walk->depth == MAX_DEPTH)
        return -ENAMETOOLONG;
    int fd = openat(walk_position(walk, files), name, O_PATH | O_NOFOLLOW | O_CLOEXEC);
    if (fd < 0)
        return -errno;
    walk->steps[walk->depth++] = fd;
    ssize_t length = readlinkat(fd, "", target, PATH_MAX - 1);
    if (length > 0) {
        target[length] = '\0';
        walk_back(walk, target[0] == '/' ? 0 : walk->depth - 1);
    }
    return 0;
}

static int walk_path(struct walk *walk, const struct process_files *files, const char *path)
{
    AUTO_FREE char *names = must_strdup(path);
    unsigned links = 0;
    for (char *rest = names, target[PATH_MAX]; rest;) {
        int result = walk_step(walk, files, strsep(&rest, "/"), target);
        if (result < 0)
            return result;
        if (!*target)
            continue;
        if (++links > MAX_LINKS)
            return -ELOOP;
        rest = must_format("%s/%s", target, rest ?: "");
        free(names);
        names = rest;
    }
    return 0;
}

/* With a start, it reads only a part of the file. */
static int read_path(const struct process_files *files, const char *path, const int64_t *start, size_t max_bytes,
                     struct buffer *out)
{
    CLEANUP(walk_clear) struct walk walk = { 0 };
    int result = walk_path(&walk, files, path), found = walk_position(&walk, files);
    if (result < 0)
        return result;
    struct stat status;
    if (fstat(found, &status) < 0)
        return -errno;
    if (!S_ISREG(status.st_mode))
        return -ENODEV;
    if (!is_allowed(files, found, R_OK))
        return -EACCES;
    off_t offset = !start ? 0 : *start < 0 ? MAX(status.st_size + *start, 0) : MIN(*start, status.st_size);
    size_t size = (size_t)(status.st_size - offset);
    if (size > max_bytes && !start)
        return -EFBIG;
    size = MIN(size, max_bytes);

    /* The files of /proc and of tracefs claim to be empty, and opening or reading some of them has effects. */
    uint8_t *room = buffer_room(out, size + 1);
    if (size == 0)
        return 0;
    AUTO_CLOSE int fd = open(fd_path(found).text, O_RDONLY | O_NONBLOCK | O_CLOEXEC);
    if (fd < 0)
        return -errno;
    while (out->size < size) {
        ssize_t length = pread(fd, room + out->size, size - out->size, offset + (off_t)out->size);
        if (length <= 0)
            return length < 0 ? -errno : 0;
        out->size += (size_t)length;
    }
    return 0;
}

int process_files_read(const struct process_files *files, const char *path, size_t max_bytes, struct buffer *out)
{
    int result = read_path(files, path, NULL, max_bytes, out);
    if (!files->is_of_recording || (result != -ENOENT && result != -ENOTDIR && result != -EACCES))
        return result;
    AUTO_FREE char *beside = must_format("%s/%s", files->program_folder, text_file_name(path));
    return read_path(files, beside, NULL, max_bytes, out);
}

int process_files_read_program(const struct process_files *files, int64_t start, size_t max_bytes, struct buffer *out)
{
    return read_path(files, files->program, &start, max_bytes, out);
}
