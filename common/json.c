#include "common/json.h"

#include "common/base.h"
#include "common/buffer.h"
#include "common/clock.h"

#include <inttypes.h>
#include <malloc.h>

#define REAL_PRECISION JSON_REAL_PRECISION(15)

static _Thread_local struct json_meter *thread_meter;

static size_t footprint(void *block)
{
    return block ? malloc_usable_size(block) + sizeof(size_t) : 0;
}

static void *allocate(size_t size)
{
    void *block = must(malloc(size));
    if (thread_meter) {
        thread_meter->bytes += footprint(block);
        thread_meter->on_growth(thread_meter->context);
    }
    return block;
}

static void release(void *block)
{
    if (thread_meter)
        thread_meter->bytes = minus_or_zero(thread_meter->bytes, footprint(block));
    free(block);
}

void json_check_allocations(void)
{
    json_set_alloc_funcs(allocate, release);
}

void json_set_meter(struct json_meter *meter)
{
    thread_meter = meter;
}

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

const char *json_text_at(const json_t *object, const char *key)
{
    return json_string_value(json_object_get(object, key)) ?: "";
}

void json_set_path(json_t *object, const char *path, json_t *value)
{
    for (const char *dot; (dot = strchr(path, '.')); path = dot + 1) {
        json_t *child = json_object_getn(object, path, (size_t)(dot - path));
        if (!child) {
            child = json_object();
            json_object_setn_new_nocheck(object, path, (size_t)(dot - path), child);
        }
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
    json_dump_callback(value, append, &out, REAL_PRECISION | (is_indented ? JSON_INDENT(2) : JSON_COMPACT));
    buffer_append(&out, "\n", 2);
    return (char *)out.block;
}

void json_write(const json_t *value, json_dump_callback_t write, void *context)
{
    json_dump_callback(value, write, context, REAL_PRECISION | JSON_COMPACT);
}

void json_append(struct buffer *out, json_t *value)
{
    json_write(value, append, out);
    buffer_append(out, "\n", 1);
    json_decref(value);
}

void json_append_open(struct buffer *out, json_t *object)
{
    json_write(object, append, out);
    out->size--;
    json_decref(object);
}
