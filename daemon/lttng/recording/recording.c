#include "lttng/recording/recording.h"

#include "common/text.h"

#include <ctype.h>
#include <errno.h>
#include <fcntl.h>
#include <stdarg.h>

bool recording_note_fault(struct recording *recording, const char *format, ...)
{
    struct error fault;
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(fault.text, sizeof fault.text, format, arguments);
    va_end(arguments);
    if (recording->fault_count < RECORDING_MAX_FAULTS)
        recording->faults[recording->fault_count] = must_strdup(fault.text);
    recording->fault_count++;
    return false;
}

static size_t folder_length(const char *path)
{
    const char *slash = strrchr(path, '/');
    return slash ? (size_t)(slash - path) : 0;
}

static int compare_folders(const void *first, const void *second)
{
    const struct recording_file *a = first, *b = second;
    size_t a_length = folder_length(a->path), b_length = folder_length(b->path);
    int order = memcmp(a->path, b->path, MIN(a_length, b_length));
    return order ? order : (a_length > b_length) - (a_length < b_length);
}

static int compare_files(const void *a, const void *b)
{
    int order = compare_folders(a, b);
    return order ? order : strcmp(((const struct recording_file *)a)->path, ((const struct recording_file *)b)->path);
}

bool recording_is_stream_name(const char *path)
{
    return *path && isdigit((unsigned char)path[strlen(path) - 1]);
}

struct recording_file *recording_find(const struct recording *recording, const char *path)
{
    return bsearch(&(struct recording_file){ .path = (char *)path }, recording->files, recording->file_count,
                   sizeof *recording->files, compare_files);
}

struct recording_file *recording_files_in(const struct recording *recording, const char *folder, size_t *ret_count)
{
    struct recording_file key = { .path = (char *)folder }, *end = recording->files + recording->file_count;
    struct recording_file *first = bsearch(&key, recording->files, recording->file_count, sizeof key, compare_folders);
    *ret_count = 0;
    if (!first)
        return NULL;
    while (first > recording->files && compare_folders(&key, first - 1) == 0)
        first--;
    while (first + *ret_count < end && compare_folders(&key, first + *ret_count) == 0)
        ++*ret_count;
    return first;
}

void recording_find_traces(struct recording *recording)
{
    if (!recording->file_count)
        return;
    qsort(recording->files, recording->file_count, sizeof *recording->files, compare_files);
    for (struct recording_file *file = recording->files, *end = file + recording->file_count; file < end;) {
        struct recording_trace trace = { .files = file, .missing = { .fd = -1, .is_damaged = true } };
        for (; file < end && compare_folders(trace.files, file) == 0; file++, trace.file_count++)
            if (text_ends_with(file->path, "/metadata"))
                trace.metadata = file;
        if (trace.metadata)
            APPEND(recording->traces, recording->trace_count, trace);
    }
}

struct recording *recording_new(void)
{
    struct recording *recording = must_zalloc(sizeof *recording);
    recording->spool_fd = -1;
    return recording;
}

void recording_free(struct recording *recording)
{
    for (size_t i = 0; i < recording->file_count; i++) {
        recording_file_rest(&recording->files[i]);
        free(recording->files[i].path);
    }
    for (size_t i = 0; i < recording->trace_count; i++)
        free(recording->traces[i].missing.path);
    for (size_t i = 0; i < RECORDING_MAX_FAULTS; i++)
        free(recording->faults[i]);
    close_at(&recording->spool_fd);
    free(recording->files);
    free(recording->traces);
    free(recording);
}

ssize_t recording_read(struct recording *recording, struct recording_file *file, uint64_t offset, void *out,
                       size_t size)
{
    if (recording->spool_fd < 0 && file->fd < 0 && (file->fd = open(file->path, O_RDONLY | O_CLOEXEC)) < 0)
        return -errno;
    ssize_t got = pread(recording->spool_fd < 0 ? file->fd : recording->spool_fd, out,
                        MIN(size, minus_or_zero(file->size, offset)), (off_t)(file->spool_at + offset));
    return got < 0 ? -errno : got;
}

void recording_file_rest(struct recording_file *file)
{
    close_at(&file->fd);
    file->fd = -1;
}
