#include "lttng/recording/recording_open.h"

#include "common/text.h"
#include "lttng/recording/archive.h"

#include <fts.h>
#include <sys/stat.h>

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
    recording_find_traces(recording);
    if (recording->trace_count)
        return recording;

    if (recording->fault_count)
        fail(error, "%s", recording->faults[0]);
    else
        fail(error, "%s holds no trace: there is no file named \"metadata\" at any depth", path);
    recording_free(recording);
    return NULL;
}
