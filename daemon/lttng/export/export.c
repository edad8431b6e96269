#include "lttng/export/export.h"

#include "common/clock.h"
#include "common/log.h"
#include "common/text.h"
#include "ctf/packet.h"
#include "lttng/export/perfview.h"
#include "lttng/recording/recording_open.h"
#include "lttng/supervisor/relay_files.h"

#include <archive.h>
#include <archive_entry.h>
#include <fnmatch.h>
#include <inttypes.h>
#include <libgen.h>

#define HEADER_BYTES 512 /* more than any packet header and context that LTTng writes */

struct exporter {
    const struct export_request *request;
    struct recording *recording;
    struct archive *zip;
    struct error *error;
    bool has_failed; /* to write; all later writes are skipped */
    struct export_summary summary;
    bool has_event_in_range;
    uint64_t overwritten_until_unix_ns;
};

/* The relay writes a stream to a ring of files, so their names do not tell their order. */
struct part {
    struct recording_file *file;
    struct ctf_packet_info first;
};

struct trace_copy {
    struct exporter *exporter;
    struct ctf_trace *ctf;
    struct buffer metadata;
    const char *folder;      /* inside the zip */
    uint64_t from_ns, to_ns; /* on the trace's clock */
    size_t streams_written;
};

/* How far the copying of one stream has come. */
struct stream_copy {
    bool has_entry, has_events;
    uint64_t next_sequence, events_discarded, end_ns;
};

struct packet_events {
    uint64_t count, first_ns, last_ns;
    bool has_one_in_range;
};

static void check_written(struct exporter *e, bool is_written)
{
    if (is_written || e->has_failed)
        return;
    e->has_failed = true;
    fail(e->error, "cannot write the zip: %s",
         archive_errno(e->zip) > 0 ? strerror(archive_errno(e->zip)) : archive_error_string(e->zip));
}

static void write_bytes(struct exporter *e, const void *bytes, size_t size)
{
    check_written(e, !e->has_failed && archive_write_data(e->zip, bytes, size) == (la_ssize_t)size);
}

static void start_entry(struct trace_copy *trace, const char *name)
{
    struct exporter *e = trace->exporter;
    AUTO_FREE char *path = must_format("%s/%s", trace->folder, name);
    struct archive_entry *entry = must(archive_entry_new());
    archive_entry_set_pathname(entry, path);
    archive_entry_set_mode(entry, AE_IFREG | S_IRUSR | S_IWUSR);
    archive_entry_set_mtime(entry, time(NULL), 0);
    check_written(e, !e->has_failed && archive_write_header(e->zip, entry) >= ARCHIVE_WARN);
    archive_entry_free(entry);
}

/* Streams are numbered as they come, since a reader takes a missing number for a missing file. */
static void start_stream(struct trace_copy *trace)
{
    if (!trace->streams_written) {
        start_entry(trace, "metadata");
        write_bytes(trace->exporter, buffer_data(&trace->metadata), trace->metadata.size);
    }
    AUTO_FREE char *name = must_format(PERFVIEW_STREAM_PREFIX "%zu", trace->streams_written++);
    start_entry(trace, name);
}

/* Reads at most that many bytes. NULL if no packet starts there, which is no fault at the end of a file, because the
 * relay may be writing it just now. */
static struct ctf_packet *read_packet(struct trace_copy *trace, struct recording_file *file, uint64_t offset,
                                      size_t size)
{
    struct error error;
    struct ctf_packet *packet = ctf_packet_new(size);
    ssize_t got = recording_read(trace->exporter->recording, file, offset, packet->data, size);
    packet->size = (size_t)MAX(got, 0);
    if (got >= 0 && ctf_packet_parse(packet, trace->ctf, &error))
        return packet;
    if (got < 0 || packet->size == size)
        log_warning("%s: offset %" PRIu64 ": %s; the rest of this file is left out", file->path, offset,
                    got < 0 ? strerror((int)-got) : error.text);
    free(packet);
    return NULL;
}

/* False if the metadata does not describe them all yet: it travels apart from the events, and can arrive later. */
static bool survey_events(const struct trace_copy *trace, const struct ctf_packet *packet, struct packet_events *ret)
{
    struct ctf_packet_reader reader;
    struct ctf_event event;
    enum ctf_read_result result;
    *ret = (struct packet_events){ .first_ns = UINT64_MAX };
    ctf_packet_reader_start(&reader, packet);
    while ((result = ctf_packet_read(&reader, &event)) == CTF_READ_EVENT) {
        ret->count++;
        ret->first_ns = MIN(ret->first_ns, event.time_ns);
        ret->last_ns = event.time_ns;
        ret->has_one_in_range |= event.time_ns >= trace->from_ns && event.time_ns <= trace->to_ns;
    }
    return result != CTF_READ_UNKNOWN_ID;
}

static void count_events(struct trace_copy *trace, const struct packet_events *events)
{
    struct export_summary *summary = &trace->exporter->summary;
    if (!events->count)
        return;
    summary->events += events->count;
    summary->first_unix_ns = MIN(summary->first_unix_ns, events->first_ns + trace->ctf->clock_offset_ns);
    summary->last_unix_ns = MAX(summary->last_unix_ns, events->last_ns + trace->ctf->clock_offset_ns);
    trace->exporter->has_event_in_range |= events->has_one_in_range;
}

/* A reader takes all that precedes a stream's first packet for lost. An idle stream's next packet begins only with its
 * next event, so this keeps the quiet time before it from seeming a loss. */
static void begin_earlier(struct ctf_packet *packet, uint64_t begin_ns)
{
    uint8_t *field = memmem(packet->data, packet->info.events_at_bits / 8, &packet->info.begin_ns, sizeof begin_ns);
    if (field)
        memcpy(field, &begin_ns, sizeof begin_ns);
}

static void copy_packet(struct trace_copy *trace, struct stream_copy *stream, struct recording_file *file,
                        uint64_t offset, size_t size)
{
    struct exporter *e = trace->exporter;
    struct packet_events events;
    AUTO_FREE struct ctf_packet *packet = read_packet(trace, file, offset, size);
    if (!packet || packet->size < size)
        return;
    if (!survey_events(trace, packet, &events)) {
        log_warning("%s: offset %" PRIu64 ": this packet is left out, as the relay lacks its metadata", file->path,
                    offset);
        return;
    }

    /* Only the packet after a loss tells a reader of it, so that one is kept even if its events come too late. */
    const struct ctf_packet_info *info = &packet->info;
    bool follows_gap = info->sequence != stream->next_sequence;
    if (events.first_ns > trace->to_ns && events.count && !follows_gap &&
        info->events_discarded == stream->events_discarded)
        return;
    if (follows_gap && info->begin_ns > trace->from_ns)
        e->overwritten_until_unix_ns = MAX(e->overwritten_until_unix_ns, info->begin_ns + trace->ctf->clock_offset_ns);

    if (!stream->has_entry) {
        start_stream(trace);
        if (!follows_gap && info->sequence)
            begin_earlier(packet, stream->end_ns);
    }
    if (!stream->has_events || follows_gap) {
        CLEANUP(buffer_clear) struct buffer adapted = { 0 };
        perfview_append_first_packet(&adapted, packet);
        write_bytes(e, buffer_data(&adapted), adapted.size);
    } else {
        write_bytes(e, packet->data, packet->size);
    }
    stream->has_entry = true;
    stream->has_events |= events.count > 0;
    count_events(trace, &events);
}

static void copy_part(struct trace_copy *trace, struct stream_copy *stream, const struct part *part)
{
    for (uint64_t offset = 0; stream->end_ns <= trace->to_ns && !trace->exporter->has_failed;) {
        AUTO_FREE struct ctf_packet *header = read_packet(trace, part->file, offset, HEADER_BYTES);
        /* If the relay has begun this file again meanwhile, what it held shows as a gap. */
        if (!header || (!offset && header->info.sequence != part->first.sequence))
            break;
        const struct ctf_packet_info *info = &header->info;
        if (info->end_ns >= trace->from_ns)
            copy_packet(trace, stream, part->file, offset, info->size);
        stream->next_sequence = info->sequence + 1;
        stream->events_discarded = info->events_discarded;
        stream->end_ns = info->end_ns;
        offset += info->size;
    }
    recording_file_rest(part->file);
}

static int compare_numbers(uint64_t a, uint64_t b)
{
    return (a > b) - (a < b);
}

static int compare_streams(const struct part *a, const struct part *b)
{
    return compare_numbers(a->first.stream_class_id, b->first.stream_class_id)
               ?: compare_numbers(a->first.instance, b->first.instance);
}

static int compare_parts(const void *first, const void *second)
{
    const struct part *a = first, *b = second;
    return compare_streams(a, b) ?: compare_numbers(a->first.sequence, b->first.sequence);
}

static void copy_streams(struct trace_copy *trace, const struct recording_trace *recorded)
{
    AUTO_FREE struct part *parts = must_zalloc(recorded->file_count * sizeof *parts);
    size_t count = 0;
    for (struct recording_file *file = recorded->files; file < recorded->files + recorded->file_count; file++) {
        AUTO_FREE struct ctf_packet *header =
            recording_is_stream_name(file->path) ? read_packet(trace, file, 0, HEADER_BYTES) : NULL;
        if (header)
            parts[count++] = (struct part){ file, header->info };
        recording_file_rest(file);
    }
    qsort(parts, count, sizeof *parts, compare_parts);

    struct stream_copy stream = { 0 };
    for (size_t i = 0; i < count; i++) {
        if (i && compare_streams(&parts[i - 1], &parts[i]))
            stream = (struct stream_copy){ 0 };
        copy_part(trace, &stream, &parts[i]);
    }
}

static void read_metadata(struct trace_copy *trace, struct recording_file *file)
{
    file->size = CTF_MAX_METADATA + 1; /* it may have grown since the streams were listed */
    AUTO_FREE uint8_t *bytes = must_zalloc(file->size);
    ssize_t got = recording_read(trace->exporter->recording, file, 0, bytes, file->size);
    recording_file_rest(file);
    if (got < 0)
        fail(&trace->ctf->problem, "%s", strerror((int)-got));
    buffer_append(&trace->metadata, bytes, (size_t)MAX(got, 0));
    ctf_trace_add_metadata(trace->ctf, bytes, trace->metadata.size);
    ctf_trace_finish_metadata(trace->ctf);
    if (trace->ctf->verdict != CTF_KERNEL && *trace->ctf->problem.text)
        log_warning("%s: %s", file->path, trace->ctf->problem.text);
}

static void copy_trace(struct exporter *e, const struct recording_trace *recorded, const char *folder)
{
    struct trace_copy trace = { .exporter = e, .ctf = ctf_trace_new(), .folder = folder };
    read_metadata(&trace, recorded->metadata);
    if (trace.ctf->verdict == CTF_READABLE && e->request->to_unix_ns >= trace.ctf->clock_offset_ns) {
        trace.from_ns = minus_or_zero(e->request->from_unix_ns, trace.ctf->clock_offset_ns);
        trace.to_ns = e->request->to_unix_ns - trace.ctf->clock_offset_ns;
        perfview_adapt_metadata(&trace.metadata);
        copy_streams(&trace, recorded);
    }
    buffer_clear(&trace.metadata);
    ctf_trace_free(trace.ctf);
}

/* The relay files a session under HOST/NAME-DATE-TIME. Returns whether it has any of that name. */
static bool copy_sessions(struct exporter *e)
{
    AUTO_FREE char *pattern = must_format("*/%s" RELAY_FILES_DATE_TIME, e->request->session);
    bool has_session = false;
    for (size_t i = 0; i < e->recording->trace_count; i++) {
        const struct recording_trace *recorded = &e->recording->traces[i];
        AUTO_FREE char *path = must_strdup(recorded->metadata->path + strlen(e->request->relay_folder));
        const char *folder = dirname(path + strspn(path, "/"));
        if (fnmatch(pattern, folder, FNM_PATHNAME | FNM_LEADING_DIR) == 0) {
            has_session = true;
            copy_trace(e, recorded, folder);
        }
    }
    return has_session;
}

bool export_write(const struct export_request *request, int zip_fd, struct export_summary *ret, struct error *error)
{
    struct exporter e = { .request = request, .error = error, .summary.first_unix_ns = UINT64_MAX };
    e.recording = recording_open(request->relay_folder, error);
    if (!e.recording)
        return false;
    for (size_t i = 0; i < MIN(e.recording->fault_count, RECORDING_MAX_FAULTS); i++)
        log_warning("%s", e.recording->faults[i]);

    e.zip = must(archive_write_new());
    archive_write_set_format_zip(e.zip);
    check_written(&e, archive_write_open_fd(e.zip, zip_fd) == ARCHIVE_OK);
    bool has_session = copy_sessions(&e);
    check_written(&e, archive_write_close(e.zip) == ARCHIVE_OK);
    archive_write_free(e.zip);
    recording_free(e.recording);

    if (e.has_failed)
        return false;
    if (!has_session)
        return fail(error, "%s holds no session named \"%s\"; --session names another", request->relay_folder,
                    request->session);
    if (e.overwritten_until_unix_ns)
        log_warning("the relay no longer holds all events from before %s",
                    time_format(e.overwritten_until_unix_ns).text);
    if (!e.has_event_in_range)
        return fail(error, "%s holds no event of that time", request->relay_folder);
    *ret = e.summary;
    return true;
}
