#include "store/checkpoint_file.h"

#include "alerts/alert_json.h"
#include "common/buffer.h"

#include <fcntl.h>
#include <zlib.h>

#define MAX_LINE (64 * MIB)
#define READ_STEP (64 * KIB)

static void code_traces(const struct codec *c, const char *name, struct trace_position **traces, size_t *count)
{
    json_t *list = codec_list(c, name);
    for (size_t i = 0; i < (c->is_reading ? json_array_size(list) : *count); i++) {
        if (c->is_reading)
            APPEND(*traces, *count, (struct trace_position){ 0 });
        struct codec item = codec_item(c, list, i);
        CODE_TEXT(&item, &(*traces)[i], uuid);
        CODE(&item, &(*traces)[i], time_ns);
    }
}

static void code_position(const struct codec *c, struct ingest_position *position)
{
    struct codec counters = codec_part(c, "counters");
#define X(name, help) CODE(&counters, &position->counters, name);
    INGEST_COUNTERS(X)
#undef X
    code_traces(c, "traces_read", &position->traces, &position->trace_count);
    json_t *list = codec_list(c, "streams");
    for (size_t i = 0; i < (c->is_reading ? json_array_size(list) : position->stream_count); i++) {
        if (c->is_reading)
            APPEND(position->streams, position->stream_count, (struct stream_position){ 0 });
        struct stream_position *stream = &position->streams[i];
        struct codec item = codec_item(c, list, i);
        CODE_TEXT(&item, stream, trace_uuid);
        CODE(&item, stream, stream_class_id);
        CODE(&item, stream, instance);
        CODE(&item, stream, next_sequence);
        CODE(&item, stream, events_discarded);
        CODE(&item, stream, end_ns);
    }
}

/* A trace counts as far as its slowest worker has come. */
static void write_counted(const struct codec *c, const struct roster *roster)
{
    AUTO_FREE struct trace_position *counted = NULL;
    size_t count = 0;
    for (size_t i = 0; i < roster->snapshots[0]->trace_count; i++) {
        struct trace_position least = roster->snapshots[0]->traces[i];
        for (unsigned worker = 1; worker < roster->snapshot_count; worker++) {
            const struct snapshot *snapshot = roster->snapshots[worker];
            uint64_t time_ns = 0;
            for (size_t j = 0; j < snapshot->trace_count; j++)
                time_ns = text_equal(snapshot->traces[j].uuid, least.uuid) ? snapshot->traces[j].time_ns : time_ns;
            least.time_ns = MIN(least.time_ns, time_ns);
        }
        APPEND(counted, count, least);
    }
    code_traces(c, "traces_counted", &counted, &count);
}

/* Takes over the line. */
static bool write_line(gzFile file, json_t *taken)
{
    json_auto_t *line = taken;
    AUTO_FREE char *text = json_render(line, false);
    return gzputs(file, text) > 0;
}

static bool write_lines(gzFile file, struct stats *stats, struct ingest *ingest, const struct alerts *alerts,
                        const struct unsent *unsent)
{
    /* The reader's position first: if it is the older, a restart can only find too little loss, never invent any. */
    AUTO_UNREF const struct ingest_position *position = shelf_get(&ingest->position);
    struct roster roster = stats_roster(stats);
    struct codec c = { json_pack("{s:i, s:I, s:o, s:o}", "clrwatch_checkpoint", CHECKPOINT_FORMAT, "written_unix_ns",
                                 (json_int_t)clock_ns(CLOCK_REALTIME), "alerts", alerts_json(alerts), "unsent",
                                 unsent_json(unsent)),
                       false, &(bool){ false } };
    code_columns(&c, &(struct columns){ 0 });
    code_position(&c, (struct ingest_position *)position);
    write_counted(&c, &roster);

    /* The writing takes seconds, for which the roster would keep an old copy of each process's figures in memory. */
    AUTO_FREE struct process_address *addresses = NULL;
    size_t count = 0;
    for (size_t i = 0; i < roster.count; i++)
        APPEND(addresses, count, process_address_of(roster.views[i]));
    roster_clear(&roster);

    if (!write_line(file, c.object))
        return false;
    for (size_t i = 0; i < count; i++) {
        AUTO_UNREF const struct detail *detail = stats_ask_at(stats, addresses[i], NULL);
        if (detail && !write_line(file, process_line_write(detail)))
            return false;
    }
    return write_line(file, json_pack("{s:i}", "end", 1));
}

bool checkpoint_write(const char *folder, struct stats *stats, struct ingest *ingest, const struct alerts *alerts,
                      const struct unsent *unsent, struct error *error)
{
    AUTO_FREE char *path = must_format("%s/" CHECKPOINT_FILE, folder);
    AUTO_FREE char *draft = must_format("%s.new", path);
    AUTO_CLOSE int fd = open(draft, O_WRONLY | O_CREAT | O_TRUNC | O_CLOEXEC | O_NOFOLLOW, 0600);
    gzFile file = fd < 0 ? NULL : gzdopen(fcntl(fd, F_DUPFD_CLOEXEC, 0), "wb1");
    bool is_written = file && write_lines(file, stats, ingest, alerts, unsent);
    if (file && gzclose(file) == Z_OK && is_written && fsync(fd) == 0 && rename(draft, path) == 0)
        return true;
    fail(error, "cannot write %s: %m", path);
    unlink(draft);
    return false;
}

/* NULL at the end, and for a line that is damaged. */
static json_t *read_line(gzFile file)
{
    CLEANUP(buffer_clear) struct buffer line = { 0 };
    for (char *part; line.size < MAX_LINE && (part = gzgets(file, (char *)buffer_room(&line, READ_STEP), READ_STEP));) {
        line.size += strlen(part);
        if (!*part || text_ends_with(part, "\n"))
            return json_loadb((const char *)buffer_data(&line), line.size, 0, NULL);
    }
    return NULL;
}

static bool read_lines(gzFile file, const struct policy *policy, struct checkpoint *ret, struct error *error)
{
    bool has_failed = false;
    json_auto_t *head = read_line(file);
    struct codec c = { head, true, &has_failed };
    json_int_t format = json_integer_value(json_object_get(head, "clrwatch_checkpoint"));
    if (format != CHECKPOINT_FORMAT)
        return format > CHECKPOINT_FORMAT ? fail(error, "it is of a later version of clrwatch")
                                          : fail(error, "its first line is damaged");
    struct columns columns;
    code_columns(&c, &columns);
    code_position(&c, ret->position = ingest_position_new());
    code_traces(&c, "traces_counted", &ret->stats.traces, &ret->stats.trace_count);
    if (!alerts_from_json(codec_list(&c, "alerts"), &ret->alerts) ||
        !unsent_from_json(codec_part(&c, "unsent").object, &ret->unsent))
        return fail(error, "an alert in its first line is damaged");
    ret->stats.downtime_ns =
        minus_or_zero(clock_ns(CLOCK_REALTIME), (uint64_t)json_integer_value(json_object_get(head, "written_unix_ns")));

    for (size_t number = 2; !has_failed; number++) {
        json_auto_t *line = read_line(file);
        if (json_object_get(line, "end")) {
            int problem = Z_OK;
            bool is_over = gzgetc(file) < 0; /* which also reaches the checksum */
            gzerror(file, &problem);
            return (is_over && problem == Z_OK) || fail(error, "its checksum is wrong");
        }
        struct saved_process *process = line ? process_line_read(line, &columns, policy) : NULL;
        if (!process)
            return fail(error, "line %zu is damaged or missing", number);
        APPEND(ret->stats.processes, ret->stats.process_count, process);
    }
    return fail(error, "its first line is damaged");
}

bool checkpoint_read(const char *path, const struct policy *policy, struct checkpoint *ret, struct error *error)
{
    gzFile file = gzopen(path, "rbe");
    if (!file)
        return fail(error, "%m");
    bool is_read = read_lines(file, policy, ret, error);
    gzclose(file);
    return is_read;
}

void checkpoint_clear(struct checkpoint *checkpoint)
{
    saved_stats_clear(&checkpoint->stats);
    shared_unref(checkpoint->position);
    alerts_clear(&checkpoint->alerts);
    unsent_clear(&checkpoint->unsent);
    *checkpoint = (struct checkpoint){ 0 };
}
