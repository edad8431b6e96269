#include "common/json.h"

#include "common/base.h"
#include "common/buffer.h"
#include "common/clock.h"

#include <inttypes.h>

json_t *json_text(const char *text)
{
    if (!text || !*text)
        return json_null();
    size_t size = 3 * strlen(text) + 1;
    AUTO_FREE char *repaired = must_zalloc(size);
    return json_stringn_nocheck(repaired, text_decode(raw_text_of(text), repaired, size));
}

json_t *json_count(uint64_t count)
{
    return json_integer((json_int_t)MIN(count, INT64_MAX));
}

json_t *json_seconds(uint64_t ns)
{
    return json_real(to_seconds(ns));
}

json_t *json_time(uint64_t unix_ns)
{
    return json_string_nocheck(time_format(unix_ns).text);
}

json_t *json_address(uint64_t address)
{
    return json_sprintf("0x%" PRIx64, address);
}

json_t *json_if(bool is_known, json_t *value)
{
    if (is_known)
        return value;
    json_decref(value);
    return json_null();
}

void json_set_path(json_t *object, const char *path, json_t *value)
{
    for (const char *dot; (dot = strchr(path, '.')); path = dot + 1) {
        json_t *child = json_object_getn(object, path, (size_t)(dot - path));
        if (!child)
            json_object_setn_new_nocheck(object, path, (size_t)(dot - path), child = json_object());
        object = child;
    }
    json_object_set_new_nocheck(object, path, value);
}

json_t *json_get_path(const json_t *object, const char *path)
{
    for (const char *dot; (dot = strchr(path, '.')); path = dot + 1)
        object = json_object_getn(object, path, (size_t)(dot - path));
    return json_object_get(object, path);
}

static int append(const char *text, size_t size, void *buffer)
{
    buffer_append(buffer, text, size);
    return 0;
}

char *json_render(const json_t *value, bool is_indented)
{
    struct buffer out = { 0 };
    json_dump_callback(value, append, &out, JSON_REAL_PRECISION(15) | (is_indented ? JSON_INDENT(2) : JSON_COMPACT));
    buffer_append(&out, "\n", 2);
    return (char *)out.block;
}

void json_append(struct buffer *out, json_t *value)
{
    AUTO_FREE char *text = json_render(value, false);
    buffer_append(out, text, strlen(text));
    json_decref(value);
}
