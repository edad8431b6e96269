#include "store/incident_folder.h"

#include "common/clock.h"
#include "common/text.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <sys/stat.h>

#define ID_LENGTH (INCIDENT_ID_SIZE - 1)
#define ENDING ".jsonl.gz"
#define DRAFT_ENDING ENDING ".new"
#define READ_STEP (16 * KIB)

static bool is_named(const char *name, const char *ending)
{
    return strspn(name, "0123456789abcdef") == ID_LENGTH && text_equal(name + ID_LENGTH, ending);
}

static int oldest_first(const void *left, const void *right)
{
    const struct incident_listing *a = left, *b = right;
    return (a->written_unix_ns > b->written_unix_ns) - (a->written_unix_ns < b->written_unix_ns);
}

struct incident_listing *incident_folder_list(const char *folder, size_t *ret_count)
{
    struct incident_listing *files = NULL;
    *ret_count = 0;
    DIR *directory = opendir(folder);
    if (!directory)
        return NULL;
    for (const struct dirent *item; (item = readdir(directory));) {
        struct stat status;
        if (is_named(item->d_name, DRAFT_ENDING))
            unlinkat(dirfd(directory), item->d_name, 0);
        if (!is_named(item->d_name, ENDING) ||
            fstatat(dirfd(directory), item->d_name, &status, AT_SYMLINK_NOFOLLOW) < 0 || !S_ISREG(status.st_mode))
            continue;
        struct incident_listing file = {
            .bytes = (uint64_t)status.st_size,
            .written_unix_ns = (uint64_t)status.st_mtim.tv_sec * SECOND + (uint64_t)status.st_mtim.tv_nsec,
        };
        memcpy(file.id, item->d_name, ID_LENGTH);
        APPEND(files, *ret_count, file);
    }
    closedir(directory);
    if (files)
        qsort(files, *ret_count, sizeof *files, oldest_first);
    return files;
}

int incident_folder_read(const char *folder, const char *id, size_t limit, struct buffer *out)
{
    AUTO_FREE char *path = must_format("%s/%s" ENDING, folder, id);
    AUTO_CLOSE int fd = open(path, O_RDONLY | O_CLOEXEC | O_NOFOLLOW | O_NONBLOCK);
    if (fd < 0)
        return -errno;
    while (out->size < limit) {
        ssize_t size = read(fd, buffer_room(out, READ_STEP), READ_STEP);
        if (size <= 0)
            return size ? -errno : 0;
        out->size += (size_t)size;
    }
    return 0;
}

static bool write_durably(const char *path, const struct buffer *bytes)
{
    AUTO_CLOSE int fd = open(path, O_WRONLY | O_CREAT | O_TRUNC | O_CLOEXEC | O_NOFOLLOW, 0600);
    if (fd < 0)
        return false;
    for (size_t done = 0; done < bytes->size;) {
        ssize_t size = write(fd, buffer_data(bytes) + done, bytes->size - done);
        if (size < 0)
            return false;
        done += (size_t)size;
    }
    return fsync(fd) == 0;
}

bool incident_folder_write(const char *folder, const char *id, const struct buffer *packed, struct error *error)
{
    AUTO_FREE char *path = must_format("%s/%s" ENDING, folder, id);
    AUTO_FREE char *draft = must_format("%s/%s" DRAFT_ENDING, folder, id);
    if ((mkdir(folder, 0700) == 0 || errno == EEXIST) && write_durably(draft, packed) && rename(draft, path) == 0)
        return true;
    fail(error, "cannot write an incident to %s: %m", folder);
    unlink(draft);
    return false;
}

void incident_folder_remove(const char *folder, const char *id)
{
    AUTO_FREE char *path = must_format("%s/%s" ENDING, folder, id);
    unlink(path);
}
