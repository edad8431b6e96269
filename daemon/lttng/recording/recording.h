/* The files of a recording: a folder with traces at any depth, or an archive of one, such as perfcollect's zip. It
 * hides which of the two a file is read from. Whoever opens it (recording_open.h) owns it, and uses it on one thread at
 * a time. */
#pragma once

#include "common/base.h"

struct recording_file {
    char *path; /* owned; inside an archive it is the archive's path, a slash, and the entry's */
    uint64_t size;
    uint64_t spool_at; /* where an archive's entry lies in the spool */
    int fd;            /* of a plain file, while it is being read; else -1 */
    bool is_damaged;   /* only its start is there, or an archive gave bytes that fail their checksum */
};

/* A folder that holds a file named `metadata`. */
struct recording_trace {
    struct recording_file *metadata;
    struct recording_file *files; /* all in that folder, the metadata among them */
    size_t file_count;
    struct recording_file missing; /* empty and damaged; stands for all that are missing, and has a path if any is */
};

#define RECORDING_MAX_FAULTS 20

struct recording {
    struct recording_trace *traces;
    size_t trace_count;
    struct recording_file *files; /* owned; sorted, so that a folder's files lie together */
    size_t file_count;
    int spool_fd;                       /* an unnamed temporary file with the archive's entries; -1 for a folder */
    bool is_cut_off;                    /* an archive could not be read to its end */
    char *faults[RECORDING_MAX_FAULTS]; /* owned; what kept parts from being listed or unpacked */
    size_t fault_count;                 /* of which only the first have their text kept */
};

struct recording *recording_new(void); /* with no files yet */
void recording_free(struct recording *recording);

/* Call once, when all files are listed. It sorts them, which the searches below rely on. */
void recording_find_traces(struct recording *recording);

/* LTTng ends the name of each stream file with a number. */
bool recording_is_stream_name(const char *path);

struct recording_file *recording_find(const struct recording *recording, const char *path); /* or NULL */

/* The folder's path ends with a slash. */
struct recording_file *recording_files_in(const struct recording *recording, const char *folder, size_t *ret_count);

/* Returns false, like fail(). */
bool recording_note_fault(struct recording *recording, const char *format, ...) PRINTF_LIKE(2);

/* Returns the bytes read, which are fewer at the file's end, or a negative errno. */
ssize_t recording_read(struct recording *recording, struct recording_file *file, uint64_t offset, void *out,
                       size_t size);

/* Gives up the file's descriptor until the next read. */
void recording_file_rest(struct recording_file *file);
