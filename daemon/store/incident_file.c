#include "store/incident_file.h"

#include "common/buffer_text.h"
#include "common/clock.h"

#define ZLIB_CONST
#include <zlib.h>

#define GZIP_WINDOW (16 + MAX_WBITS)
#define MEMORY_LEVEL 8
#define LEVEL 3

static void drop_rows(struct incident *incident, size_t first, size_t count)
{
    struct incident_row *rows = incident->rows;
    for (size_t i = first; i < first + count; i++)
        free(rows[i].text);
    incident->row_count -= count;
    if (count)
        memmove(rows + first, rows + first + count, (incident->row_count - first) * sizeof *rows);
}

void incident_clear(struct incident *incident)
{
    drop_rows(incident, 0, incident->row_count);
    free(incident->rows);
    json_decref(incident->record);
    *incident = (struct incident){ 0 };
}

/* The start shows how it began and the end how it ended, so the middle is what can be spared. */
static void trim_rows(struct incident *incident)
{
    size_t excess = minus_or_zero(incident->row_count, MAX_INCIDENT_ROWS);
    json_int_t before = json_integer_value(json_object_get(incident->record, "history_rows_left_out"));
    drop_rows(incident, MAX_INCIDENT_ROWS / 2, excess);
    json_object_set_new(incident->record, "history_rows_left_out", json_count((uint64_t)before + excess));
}

void incident_merge_rows(struct incident *incident, const json_t *rows, uint64_t bucket_ns)
{
    for (size_t i = 0; i < json_array_size(rows); i++) {
        const json_t *row = json_array_get(rows, i);
        uint64_t unix_ns;
        if (!time_parse(json_text_at(row, "time"), &unix_ns))
            continue;

        /* After a restart or a step of the clock, the same bucket can show a slightly different time. */
        while (incident->row_count && incident->rows[incident->row_count - 1].unix_ns + bucket_ns / 2 > unix_ns)
            drop_rows(incident, incident->row_count - 1, 1);
        APPEND(incident->rows, incident->row_count, (struct incident_row){ unix_ns, json_render(row, false) });
    }
    trim_rows(incident);
}

json_t *incident_summary(const struct incident *incident)
{
    static const char *const paths[] = {
        "id",
        "state",
        "alert.rule",
        "alert.severity",
        "alert.started",
        "alert.ended",
        "alert.summary",
        "alert.resolution",
        "alert.process_id",
        "alert.pid",
        "alert.name",
        "alert.host",
        "alert.service",
        "alert.version",
        "process.service",
        "process.version",
        "process.exit",
    };
    json_t *summary = json_object();
    for (size_t i = 0; i < COUNT_OF(paths); i++) {
        const char *dot = strchr(paths[i], '.'), *key = dot ? dot + 1 : paths[i];
        json_t *value = json_get_path(incident->record, paths[i]);
        if (value || !json_object_get(summary, key))
            json_object_set(summary, key, value ?: json_null());
    }
    return summary;
}

static void deflate_text(z_stream *stream, const char *text, int flush, struct buffer *out)
{
    stream->next_in = (const uint8_t *)text;
    stream->avail_in = (uInt)strlen(text);
    do {
        stream->next_out = buffer_room(out, INCIDENT_HEAD_BYTES);
        stream->avail_out = INCIDENT_HEAD_BYTES;
        deflate(stream, flush);
        out->size += INCIDENT_HEAD_BYTES - stream->avail_out;
    } while (!stream->avail_out);
}

void incident_pack(const struct incident *incident, struct buffer *out)
{
    json_auto_t *head =
        json_pack("{s:i, s:o}", "clrwatch_incident", INCIDENT_FORMAT, "summary", incident_summary(incident));
    AUTO_FREE char *head_text = json_render(head, false);
    AUTO_FREE char *record_text = json_render(incident->record, false);
    z_stream stream = { 0 };
    must(deflateInit2(&stream, LEVEL, Z_DEFLATED, GZIP_WINDOW, MEMORY_LEVEL, Z_DEFAULT_STRATEGY) == Z_OK ? &stream
                                                                                                         : NULL);
    deflate_text(&stream, head_text, Z_NO_FLUSH, out);
    deflate_text(&stream, record_text, Z_NO_FLUSH, out);
    for (size_t i = 0; i < incident->row_count; i++)
        deflate_text(&stream, incident->rows[i].text, Z_NO_FLUSH, out);
    deflate_text(&stream, "", Z_FINISH, out);
    deflateEnd(&stream);
}

/* True if it reached the end within the limit, and the checksum is right. */
static bool inflate_up_to(const struct buffer *packed, size_t limit, struct buffer *out)
{
    z_stream stream = { .next_in = buffer_data(packed), .avail_in = (uInt)packed->size };
    must(inflateInit2(&stream, GZIP_WINDOW) == Z_OK ? &stream : NULL);
    int result = Z_OK;
    while (result == Z_OK && out->size < limit) {
        stream.next_out = buffer_room(out, INCIDENT_HEAD_BYTES);
        stream.avail_out = INCIDENT_HEAD_BYTES;
        result = inflate(&stream, Z_NO_FLUSH);
        out->size += INCIDENT_HEAD_BYTES - stream.avail_out;
    }
    inflateEnd(&stream);
    return result == Z_STREAM_END;
}

/* NULL unless the text starts with a whole line that holds an object. */
static json_t *take_line(struct buffer *text)
{
    const char *start = (const char *)buffer_data(text), *end = text->size ? memchr(start, '\n', text->size) : NULL;
    if (!end)
        return NULL;
    json_auto_t *line = json_loadb(start, (size_t)(end - start), 0, NULL);
    buffer_consume(text, (size_t)(end - start) + 1);
    return json_is_object(line) ? json_incref(line) : NULL;
}

static json_t *take_summary(struct buffer *text, struct error *error)
{
    json_auto_t *head = take_line(text);
    json_int_t format = json_integer_value(json_object_get(head, "clrwatch_incident"));
    json_t *summary = json_object_get(head, "summary");
    if (format == INCIDENT_FORMAT && json_is_object(summary))
        return json_incref(summary);
    fail(error, "%s", format > INCIDENT_FORMAT ? "it is of a later version of clrwatch" : "its first line is damaged");
    return NULL;
}

json_t *incident_unpack_summary(const struct buffer *head, struct error *error)
{
    CLEANUP(buffer_clear) struct buffer text = { 0 };
    inflate_up_to(head, INCIDENT_HEAD_BYTES, &text);
    return take_summary(&text, error);
}

bool incident_unpack(const struct buffer *packed, struct incident *ret, struct error *error)
{
    CLEANUP(buffer_clear) struct buffer text = { 0 };
    bool is_whole = inflate_up_to(packed, MAX_INCIDENT_BYTES, &text);
    json_auto_t *summary = take_summary(&text, error);
    if (!summary)
        return false;
    if (!is_whole)
        return fail(error, "it is cut short or damaged");
    ret->record = take_line(&text);
    if (!json_is_object(json_object_get(ret->record, "alert")))
        return fail(error, "line 2 is damaged");
    while (text.size) {
        json_auto_t *row = take_line(&text);
        uint64_t unix_ns;
        if (!time_parse(json_text_at(row, "time"), &unix_ns))
            return fail(error, "line %zu is damaged", ret->row_count + 3);
        APPEND(ret->rows, ret->row_count, (struct incident_row){ unix_ns, json_render(row, false) });
    }
    return true;
}
