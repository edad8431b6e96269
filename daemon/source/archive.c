#include "source/archive.h"

#include "common/text.h"

#include <archive.h>
#include <archive_entry.h>
#include <ctype.h>
#include <fcntl.h>
#include <inttypes.h>

#define MAX_UNPACKED (UINT64_C(32) << 30)
#define MAX_ENTRIES 1000000
#define BLOCK (64 * KIB)

/* LTTng ends the name of each stream file with a number. This leaves out perfcollect's large perf.data. */
static bool is_trace_file(const char *path)
{
    const char *name = strrchr(path, '/') + 1;
    return text_equal(name, "metadata") || (*name && *name != '.' && isdigit((unsigned char)name[strlen(name) - 1]));
}

static bool copy_entry(struct recording *recording, struct archive *archive, struct recording_file *file)
{
    AUTO_FREE char *block = must_zalloc(BLOCK);
    for (la_ssize_t size; (size = archive_read_data(archive, block, BLOCK)); file->size += (uint64_t)size) {
        if (size < 0)
            return fail(&recording->damage, "%s: offset %" PRIu64 ": %s", file->path, file->size,
                        archive_error_string(archive) ?: "the archive is cut off");
        if (file->spool_at + file->size + (uint64_t)size > MAX_UNPACKED)
            return fail(&recording->damage, "%s: the archive unpacks to over 32 GiB; unpack it yourself", file->path);
        if (write(recording->spool_fd, block, (size_t)size) != size)
            return fail(&recording->damage, "%s: no room to unpack it; set TMPDIR to a larger disk", file->path);
    }
    return true;
}

static void copy_entries(struct recording *recording, struct archive *archive, const char *archive_path)
{
    struct archive_entry *entry;
    uint64_t spooled = 0;
    int result;
    while ((result = archive_read_next_header(archive, &entry)) == ARCHIVE_OK || result == ARCHIVE_WARN) {
        AUTO_FREE char *path = must_format("%s/%s", archive_path, archive_entry_pathname(entry) ?: "");
        if (archive_entry_filetype(entry) != AE_IFREG || !is_trace_file(path))
            continue;
        if (recording->file_count == MAX_ENTRIES) {
            fail(&recording->damage, "%s: the archive holds over a million files", archive_path);
            return;
        }
        struct recording_file file = { .path = must_strdup(path), .spool_at = spooled, .fd = -1 };
        bool is_whole = copy_entry(recording, archive, &file);
        APPEND(recording->files, recording->file_count, file);
        spooled += file.size;
        if (!is_whole)
            return;
    }
    if (result != ARCHIVE_EOF)
        fail(&recording->damage, "%s: offset %" PRId64 ": %s", archive_path, archive_filter_bytes(archive, -1),
             archive_error_string(archive) ?: "the archive is cut off");
}

void archive_unpack(struct recording *recording, const char *path)
{
    const char *folder = getenv("TMPDIR") ?: "/tmp";
    AUTO_FREE char *spool = must_format("%s/clrwatch-XXXXXX", folder);
    recording->spool_fd = mkostemp(spool, O_CLOEXEC);
    if (recording->spool_fd < 0) {
        fail(&recording->damage, "cannot unpack %s into %s: %m", path, folder);
        return;
    }
    unlink(spool);

    struct archive *archive = must(archive_read_new());
    archive_read_support_format_zip(archive);
    archive_read_support_format_tar(archive);
    archive_read_support_filter_gzip(archive);
    archive_read_support_filter_xz(archive);
    archive_read_support_filter_zstd(archive);
    if (archive_read_open_filename(archive, path, BLOCK) == ARCHIVE_OK)
        copy_entries(recording, archive, path);
    else
        fail(&recording->damage, "%s is neither a folder of traces nor a zip or tar archive: %s", path,
             archive_error_string(archive) ?: "unreadable");
    archive_read_free(archive);
}
