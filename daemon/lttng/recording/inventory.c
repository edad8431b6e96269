#include "lttng/recording/inventory.h"

#include "common/text.h"

#include <endian.h>
#include <inttypes.h>

/* LTTng lists the packets of the stream file NAME in index/NAME.idx. Its numbers are big-endian. */
#define INDEX_FOLDER "index/"
#define INDEX_SUFFIX ".idx"
#define INDEX_MAGIC 0xC1F1DCC1U

struct index_header {
    uint32_t magic, major, minor, entry_size;
};

struct index_entry {
    uint64_t offset, packet_bits, content_bits; /* more fields follow */
};

static void note_missing(struct recording *recording, struct recording_trace *trace, const char *path, const char *sign)
{
    recording_note_fault(recording, "%s is missing, although %s", path, sign);
    trace->missing.path = trace->missing.path ?: must_strdup(path);
}

/* Where the events of the last packet that is listed end, or 0 if none is. False if this is no index. */
static bool read_listed_size(struct recording *recording, struct recording_file *index, uint64_t *ret)
{
    struct index_header header;
    struct index_entry last = { 0 };
    bool is_index = recording_read(recording, index, 0, &header, sizeof header) == sizeof header &&
                    be32toh(header.magic) == INDEX_MAGIC && be32toh(header.entry_size) >= sizeof last;
    uint64_t count = is_index ? (index->size - sizeof header) / be32toh(header.entry_size) : 0;
    if (count)
        recording_read(recording, index, sizeof header + (count - 1) * be32toh(header.entry_size), &last, sizeof last);
    recording_file_rest(index);
    *ret = be64toh(last.offset) + be64toh(last.content_bits) / 8;
    return is_index;
}

/* The index of a stream that has had no packet yet lists none, and then an empty file is whole. */
static void check_size(struct recording *recording, const char *folder, struct recording_file *file)
{
    AUTO_FREE char *path = must_format("%s" INDEX_FOLDER "%s" INDEX_SUFFIX, folder, file->path + strlen(folder));
    struct recording_file *index = recording_find(recording, path);
    uint64_t listed_size = 0;
    bool has_index = index && read_listed_size(recording, index, &listed_size);
    if (file->is_damaged || (has_index ? file->size >= listed_size : file->size > 0))
        return;
    file->is_damaged = true;
    if (file->size)
        recording_note_fault(recording, "%s has %" PRIu64 " bytes, although its index lists %" PRIu64, file->path,
                             file->size, listed_size);
    else
        recording_note_fault(recording, "%s is empty", file->path);
}

/* The number at the end of a name is that of a CPU, or of a part of one CPU's stream. Both count from 0. */
static void check_predecessor(struct recording *recording, struct recording_trace *trace, const char *folder,
                              const struct recording_file *file)
{
    const char *name = file->path + strlen(folder), *underscore = strrchr(name, '_');
    unsigned long number = underscore ? strtoul(underscore + 1, NULL, 10) : 0;
    if (!number)
        return;
    AUTO_FREE char *before = must_format("%.*s_%lu", (int)(underscore - name), name, number - 1);
    AUTO_FREE char *path = must_format("%s%s", folder, before);
    AUTO_FREE char *index = must_format("%s" INDEX_FOLDER "%s" INDEX_SUFFIX, folder, before);
    if (!recording_find(recording, path) && !recording_find(recording, index)) /* which has the last word */
        note_missing(recording, trace, path, "the next in its series is there");
}

static void check_indexes(struct recording *recording, struct recording_trace *trace, const char *folder)
{
    AUTO_FREE char *index_folder = must_format("%s" INDEX_FOLDER, folder);
    size_t count;
    struct recording_file *indexes = recording_files_in(recording, index_folder, &count);
    for (size_t i = 0; i < count; i++) {
        const char *name = indexes[i].path + strlen(index_folder);
        if (!text_ends_with(name, INDEX_SUFFIX))
            continue;
        AUTO_FREE char *path = must_format("%s%.*s", folder, (int)(strlen(name) - strlen(INDEX_SUFFIX)), name);
        uint64_t listed_size;
        if (!recording_find(recording, path) &&
            (!read_listed_size(recording, &indexes[i], &listed_size) || listed_size))
            note_missing(recording, trace, path, "its index is there");
    }
}

void inventory_check(struct recording *recording, struct recording_trace *trace)
{
    const char *metadata = trace->metadata->path;
    AUTO_FREE char *folder = must_format("%.*s", (int)(strrchr(metadata, '/') + 1 - metadata), metadata);
    check_indexes(recording, trace, folder);
    for (struct recording_file *file = trace->files; file < trace->files + trace->file_count; file++)
        if (recording_is_stream_name(file->path)) {
            check_size(recording, folder, file);
            check_predecessor(recording, trace, folder, file);
        }
    if (recording->is_cut_off && !trace->missing.path) /* any file may have been in the rest */
        trace->missing.path = must_strdup(folder);
}
