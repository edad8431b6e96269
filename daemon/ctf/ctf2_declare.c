#include "ctf/ctf2_declare.h"

#include "ctf/ctf2.h"
#include "ctf/declare.h"

#include <ctype.h>

#define UUID_BYTES 16

static struct raw_text text_of(struct ctf2_reader *reader, const json_t *object, const char *property)
{
    return raw_text_of(ctf2_text(reader, object, property, ""));
}

static void require_role(struct ctf2_reader *reader, enum ctf_role role, const char *lack)
{
    if (!(reader->roles >> role & 1))
        ctf2_unsupported(reader, "%s", lack);
}

static void format_uuid(const json_t *bytes, char out[CTF_UUID_TEXT])
{
    for (size_t i = 0; i < UUID_BYTES; i++) {
        bool starts_group = i == 4 || i == 6 || i == 8 || i == 10;
        double byte = json_number_value(json_array_get(bytes, i));
        size_t used = strlen(out);
        format_into(out + used, CTF_UUID_TEXT - used, "%s%02x", starts_group ? "-" : "",
                    byte >= 0 && byte <= UINT8_MAX ? (unsigned)byte : 0);
    }
}

static bool declare_preamble(struct ctf_trace *trace, struct ctf2_reader *reader, const json_t *fragment)
{
    const json_t *uuid = json_object_get(fragment, "uuid");
    json_t *extensions = json_object_get(fragment, "extensions");
    if (ctf2_unsigned(reader, fragment, "version", 0) != 2)
        ctf2_unsupported(reader, "a version other than 2");
    if (json_object_size(extensions))
        ctf2_unsupported(reader, "an extension of \"%s\"", json_object_iter_key(json_object_iter(extensions)));
    if (json_array_size(uuid) != UUID_BYTES)
        ctf2_unsupported(reader, "no UUID");
    if (reader->has_failed)
        return false;
    if (*trace->parser.ctf2.uuid)
        return fail(reader->error, "the preamble is declared twice");
    format_uuid(uuid, trace->parser.ctf2.uuid);
    return true;
}

static bool declare_trace(struct ctf_trace *trace, struct ctf2_reader *reader, const json_t *fragment)
{
    const json_t *entries = json_object_get(fragment, "environment");
    struct ctf_environment environment = {
        .domain = text_of(reader, entries, "domain"),
        .hostname = text_of(reader, entries, "hostname"),
        .buffering_scheme = text_of(reader, entries, "tracer_buffering_scheme"),
        .buffering_id = ctf2_signed(reader, entries, "tracer_buffering_id", -1),
    };
    ctf_declare_environment(trace, &environment);
    if (trace->verdict == CTF_KERNEL)
        return true;

    const char *uuid = trace->parser.ctf2.uuid;
    if (!*uuid)
        return ctf_refuse(trace, reader->error, "the CTF 2 metadata has no preamble");
    const struct ctf_type *header = ctf2_scope(reader, fragment, "packet-header-field-class", "packet-header");
    require_role(reader, ROLE_MAGIC, "packets without a magic number");
    return !reader->has_failed && ctf_declare_trace(trace, raw_text_of(uuid), header, reader->error);
}

static bool declare_clock(struct ctf_trace *trace, struct ctf2_reader *reader, const json_t *fragment)
{
    const json_t *offset = json_object_get(fragment, "offset-from-origin");
    struct ctf_clock clock = {
        .uuid = text_of(reader, fragment, "uid"),
        .frequency = ctf2_unsigned(reader, fragment, "frequency", 0),
        .offset_seconds = (uint64_t)ctf2_signed(reader, offset, "seconds", 0),
        .offset_cycles = ctf2_unsigned(reader, offset, "cycles", 0),
    };
    if (json_is_object(json_object_get(fragment, "origin")))
        ctf2_unsupported(reader, "a clock whose origin is not the Unix epoch");
    if (trace->parser.ctf2.has_clock)
        ctf2_unsupported(reader, "several clocks");
    trace->parser.ctf2.has_clock = true;
    return !reader->has_failed && ctf_declare_clock(trace, &clock, reader->error);
}

static bool declare_stream(struct ctf_trace *trace, struct ctf2_reader *reader, const json_t *fragment)
{
    struct ctf_stream_declaration stream = { .id = ctf2_unsigned(reader, fragment, "id", 0) };
    stream.packet_context = ctf2_scope(reader, fragment, "packet-context-field-class", "packet-context");
    require_role(reader, ROLE_CONTENT_BITS, "packets without a content length");
    require_role(reader, ROLE_PACKET_BITS, "packets without a total length");
    require_role(reader, ROLE_TIME, "packets without a beginning time");
    require_role(reader, ROLE_END_TIME, "packets without an end time");
    stream.event_header = ctf2_scope(reader, fragment, "event-record-header-field-class", "event-record-header");
    require_role(reader, ROLE_EVENT_CLASS, "events without a class id");
    require_role(reader, ROLE_TIME, "events without a time");
    stream.event_context =
        ctf2_scope(reader, fragment, "event-record-common-context-field-class", "event-record-common-context");
    return !reader->has_failed && ctf_declare_stream(trace, &stream, reader->error);
}

static bool declare_event(struct ctf_trace *trace, struct ctf2_reader *reader, const json_t *fragment)
{
    struct ctf_event_declaration event = { .name = text_of(reader, fragment, "name") };
    event.id = ctf2_unsigned(reader, fragment, "id", 0);
    event.stream_id = ctf2_unsigned(reader, fragment, "data-stream-class-id", 0);
    event.context = ctf2_scope(reader, fragment, "specific-context-field-class", "event-record-specific-context");
    event.payload = ctf2_scope(reader, fragment, "payload-field-class", "event-record-payload");
    return !reader->has_failed && ctf_declare_event(trace, &event, reader->error);
}

static bool declare_fragment(struct ctf_trace *trace, const json_t *fragment, struct error *error)
{
    CLEANUP(ctf2_reader_clear) struct ctf2_reader reader = { .error = error };
    const char *type = ctf2_text(&reader, fragment, "type", "");

    /* An event class that cannot be read costs only its own events. Every event depends on the other fragments. */
    if (text_equal(type, "event-record-class"))
        return declare_event(trace, &reader, fragment);

    bool is_declared = false;
    if (text_equal(type, "preamble"))
        is_declared = declare_preamble(trace, &reader, fragment);
    else if (text_equal(type, "trace-class"))
        is_declared = declare_trace(trace, &reader, fragment);
    else if (text_equal(type, "clock-class"))
        is_declared = declare_clock(trace, &reader, fragment);
    else if (text_equal(type, "data-stream-class"))
        is_declared = declare_stream(trace, &reader, fragment);
    else if (text_equal(type, "field-class-alias"))
        ctf2_unsupported(&reader, "a field class alias");
    else
        ctf2_damaged(&reader, "type");
    if (!is_declared && reader.is_unsupported)
        trace->verdict = CTF_REFUSED;
    return is_declared;
}

static bool is_blank(const char *text, size_t size)
{
    for (size_t i = 0; i < size; i++)
        if (!isspace((unsigned char)text[i]))
            return false;
    return true;
}

bool ctf2_declare_next(struct ctf_trace *trace, const char *text, size_t size, size_t *ret_length, struct error *error)
{
    size_t reach = MIN(size, CTF2_MAX_FRAGMENT);
    const char *next = memchr(text + 1, CTF2_SEPARATOR, reach - 1);
    size_t length = *ret_length = next ? (size_t)(next - text) : reach;
    if (*text != CTF2_SEPARATOR)
        return is_blank(text, length) || fail(error, "text outside a fragment");

    /* Nothing follows LTTng's newest fragment, so a fragment ends at its brace, without waiting for a separator. */
    json_error_t parsed;
    json_auto_t *fragment = json_loadb(text + 1, length - 1, CTF2_JSON_FLAGS | JSON_DISABLE_EOF_CHECK, &parsed);
    if (fragment) {
        *ret_length = 1 + (size_t)parsed.position;
        return declare_fragment(trace, fragment, error);
    }
    if (next)
        return fail(error, "a fragment is not valid JSON");
    if (length == CTF2_MAX_FRAGMENT)
        return fail(error, "a fragment is larger than 1 MiB");
    *ret_length = 0;
    return true;
}
