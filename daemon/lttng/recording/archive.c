#include "lttng/recording/archive.h"

#include "common/text.h"

#include <archive.h>
#include <archive_entry.h>
#include <fcntl.h>
#include <fnmatch.h>
#include <inttypes.h>

#define MAX_UNPACKED (UINT64_C(32) << 30)
#define MAX_ENTRIES 1000000
#define BLOCK (64 * KIB)

struct unpacker {
    struct recording *recording;
    const char *path;
    struct recording *holder; /* with `file`, where the archive lies; NULL if `path` leads to it */
    struct recording_file *file;
    uint64_t offset;
    uint8_t *block; /* what libarchive was last given of that file */
    uint64_t spooled;
    size_t entries_done;
};

enum outcome { OUTCOME_WHOLE, OUTCOME_DAMAGED, OUTCOME_NO_ROOM };

static void archive_free_at(struct archive **archive)
{
    archive_read_free(*archive);
}

static const char *reason_of(struct archive *archive)
{
    return archive_error_string(archive) ?: "the archive is cut off";
}

bool is_archive_name(const char *path)
{
    return fnmatch("*.@(zip|tar|tgz|tar.gz|tar.xz|tar.zst)", path, FNM_EXTMATCH | FNM_CASEFOLD) == 0;
}

/* This leaves out perfcollect's large perf.data. */
static bool is_worth_copying(const char *path)
{
    const char *name = strrchr(path, '/') + 1;
    return text_equal(name, "metadata") ||
           (*name != '.' && (recording_is_stream_name(name) || text_ends_with(name, ".idx") || is_archive_name(name)));
}

static la_ssize_t read_held(struct archive *archive, void *context, const void **ret_block)
{
    struct unpacker *u = context;
    ssize_t size = recording_read(u->holder, u->file, u->offset, u->block, BLOCK);
    if (size < 0) {
        archive_set_error(archive, (int)-size, "%s", strerror((int)-size));
        return ARCHIVE_FATAL;
    }
    u->offset += (uint64_t)size;
    *ret_block = u->block;
    return size;
}

static la_int64_t seek_held(struct archive *archive, void *context, la_int64_t offset, int whence)
{
    (void)archive;
    struct unpacker *u = context;
    uint64_t target = (uint64_t)offset;
    if (whence != SEEK_SET)
        target += whence == SEEK_CUR ? u->offset : u->file->size;
    if (target > INT64_MAX)
        return ARCHIVE_FATAL;
    u->offset = target;
    return (la_int64_t)target;
}

static int open_archive(struct unpacker *u, struct archive *archive)
{
    if (!u->holder)
        return archive_read_open_filename(archive, u->path, BLOCK);
    u->offset = 0;
    archive_read_set_seek_callback(archive, seek_held);
    return archive_read_open(archive, u, NULL, read_held, NULL);
}

static enum outcome copy_data(struct unpacker *u, struct archive *archive, struct recording_file *file)
{
    AUTO_FREE char *block = must_zalloc(BLOCK);
    for (la_ssize_t size; (size = archive_read_data(archive, block, BLOCK));) {
        if (size < 0) {
            recording_note_fault(u->recording, "%s: offset %" PRIu64 ": %s", file->path, file->size,
                                 reason_of(archive));
            return OUTCOME_DAMAGED;
        }
        if (u->spooled + (uint64_t)size > MAX_UNPACKED) {
            recording_note_fault(u->recording, "%s: the archive unpacks to over 32 GiB; unpack it yourself",
                                 file->path);
            return OUTCOME_NO_ROOM;
        }
        if (write(u->recording->spool_fd, block, (size_t)size) != size) {
            recording_note_fault(u->recording, "%s: no room to unpack it; set TMPDIR to a larger disk", file->path);
            return OUTCOME_NO_ROOM;
        }
        file->size += (uint64_t)size;
        u->spooled += (uint64_t)size;
    }
    return OUTCOME_WHOLE;
}

static enum outcome copy_entry(struct unpacker *u, struct archive *archive, struct archive_entry *entry)
{
    AUTO_FREE char *path = must_format("%s/%s", u->path, archive_entry_pathname(entry) ?: "");
    if (archive_entry_filetype(entry) != AE_IFREG || !is_worth_copying(path))
        return OUTCOME_WHOLE;
    if (u->recording->file_count == MAX_ENTRIES) {
        recording_note_fault(u->recording, "%s: the archive holds over a million files", u->path);
        return OUTCOME_NO_ROOM;
    }
    struct recording_file file = { .path = must_strdup(path), .spool_at = u->spooled, .fd = -1 };
    enum outcome outcome = copy_data(u, archive, &file);
    file.is_damaged = outcome != OUTCOME_WHOLE;
    APPEND(u->recording->files, u->recording->file_count, file);
    return outcome;
}

/* Copies the entries after those that are done. Returns true if another pass may reach more: libarchive gives up at a
 * damaged entry, but those of a zip are compressed one by one, so a new reader can step over it. */
static bool copy_entries(struct unpacker *u)
{
    CLEANUP(archive_free_at) struct archive *archive = must(archive_read_new());
    archive_read_support_format_zip(archive);
    archive_read_support_format_tar(archive);
    archive_read_support_filter_gzip(archive);
    archive_read_support_filter_xz(archive);
    archive_read_support_filter_zstd(archive);
    if (open_archive(u, archive) != ARCHIVE_OK)
        return recording_note_fault(u->recording, "%s is neither a folder of traces nor a zip or tar archive: %s",
                                    u->path, reason_of(archive));

    for (size_t index = 0;; index++) {
        struct archive_entry *entry;
        int result = archive_read_next_header(archive, &entry);
        u->recording->is_cut_off = result != ARCHIVE_EOF; /* until a pass comes this far */
        if (result == ARCHIVE_EOF)
            return false;
        if (result != ARCHIVE_OK && result != ARCHIVE_WARN) {
            /* On the way past a damaged entry, this is the same damage again. */
            if (!u->entries_done || index > u->entries_done)
                recording_note_fault(u->recording, "%s: offset %" PRId64 ": %s", u->path,
                                     archive_filter_bytes(archive, -1), reason_of(archive));
            return false;
        }
        enum outcome outcome = index < u->entries_done ? OUTCOME_WHOLE : copy_entry(u, archive, entry);
        if (outcome != OUTCOME_WHOLE) {
            u->entries_done = index + 1;
            return outcome == OUTCOME_DAMAGED && archive_format(archive) == ARCHIVE_FORMAT_ZIP;
        }
    }
}

static void unpack(struct unpacker *u, bool can_reopen)
{
    struct recording *recording = u->recording;
    const char *folder = getenv("TMPDIR");
    folder = folder && *folder ? folder : "/tmp";
    AUTO_FREE char *spool = must_format("%s/clrwatch-XXXXXX", folder);
    recording->spool_fd = mkostemp(spool, O_CLOEXEC);
    if (recording->spool_fd < 0) {
        recording_note_fault(recording, "cannot unpack %s into %s: %m", u->path, folder);
        return;
    }
    unlink(spool);

    while (copy_entries(u) && can_reopen && recording->fault_count < RECORDING_MAX_FAULTS)
        continue;
}

void archive_unpack(struct recording *recording, const char *path, bool can_reopen)
{
    unpack(&(struct unpacker){ .recording = recording, .path = path }, can_reopen);
}

void archive_unpack_held(struct recording *recording, struct recording *holder, struct recording_file *file)
{
    AUTO_FREE uint8_t *block = must_zalloc(BLOCK);
    unpack(
        &(struct unpacker){
            .recording = recording, .path = file->path, .holder = holder, .file = file, .block = block },
        true);
}
