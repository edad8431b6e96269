#include "lttng/recording/recording_open.h"

#include "common/text.h"
#include "lttng/recording/archive.h"

#include <fts.h>
#include <sys/stat.h>

#define MAX_NESTED_ARCHIVES 3 /* a zip can be made to hold itself */

static void list_folder(struct recording *recording, const char *path)
{
    FTS *walk = must(fts_open((char *const[]){ (char *)path, NULL }, FTS_LOGICAL | FTS_NOCHDIR, NULL));
    for (FTSENT *entry; (entry = fts_read(walk));) {
        if (entry->fts_info == FTS_DNR || entry->fts_info == FTS_ERR || entry->fts_info == FTS_NS)
            recording_note_fault(recording, "%s: %s", entry->fts_path, strerror(entry->fts_errno));
        else if (entry->fts_info == FTS_F && entry->fts_name[0] != '.')
            APPEND(recording->files, recording->file_count,
                   (struct recording_file){
                       .path = must_strdup(entry->fts_path), .size = (uint64_t)entry->fts_statp->st_size, .fd = -1 });
    }
    fts_close(walk);
}

/* For a folder or archive with no trace of its own. Of several archives none is chosen, as they may be unrelated. */
static struct recording *unpack_only_archive(struct recording *holder, const char *path, unsigned depth,
                                             struct error *error)
{
    struct recording_file *first = NULL, *last = NULL;
    for (size_t i = 0; i < holder->file_count; i++)
        if (is_archive_name(holder->files[i].path)) {
            last = &holder->files[i];
            first = first ?: last;
        }

    if (first && first == last && depth < MAX_NESTED_ARCHIVES) {
        struct recording *recording = recording_new();
        for (size_t i = 0; i < MIN(holder->fault_count, RECORDING_MAX_FAULTS); i++)
            recording_note_fault(recording, "%s", holder->faults[i]);
        archive_unpack_held(recording, holder, first);
        return recording;
    }
    if (first != last)
        fail(error, "%s holds several archives, such as %s and %s; give one of them alone", path, first->path,
             last->path);
    else if (first)
        fail(error, "%s lies inside too many other archives; unpack it yourself", first->path);
    else if (holder->fault_count)
        fail(error, "%s", holder->faults[0]);
    else
        fail(error, "%s holds no trace: there is no file named \"metadata\" at any depth", path);
    return NULL;
}

struct recording *recording_open(const char *path, struct error *error)
{
    struct stat status;
    if (stat(path, &status) < 0) {
        fail(error, "cannot open %s: %m", path);
        return NULL;
    }
    struct recording *recording = recording_new();
    if (S_ISDIR(status.st_mode))
        list_folder(recording, path);
    else
        archive_unpack(recording, path, S_ISREG(status.st_mode));

    for (unsigned depth = 0; recording; depth++) {
        recording_find_traces(recording);
        if (recording->trace_count)
            return recording;
        struct recording *holder = recording;
        recording = unpack_only_archive(holder, path, depth, error);
        recording_free(holder);
    }
    return NULL;
}
