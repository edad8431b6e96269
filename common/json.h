/* Jansson, with constructors that cannot fail on what traces hold. Each returns a new reference.
 *
 * The caller owns that reference, unless it passes the value to a function that takes it over. Any thread may build
 * values of its own.
 */
#pragma once

#include "common/buffer.h"
#include "common/text.h"

#include <jansson.h>

/* Makes Jansson end the program when memory runs out, as must() does. It would otherwise leave values out of an answer
 * or a checkpoint in silence. Call it before any other thread starts. */
void json_check_allocations(void);

/* Counts the memory of the values that one thread builds. It needs json_check_allocations(). */
struct json_meter {
    size_t bytes;
    void (*on_growth)(void *context);
    void *context;
};
void json_set_meter(struct json_meter *meter); /* for the calling thread; borrowed until NULL is set */

/* Repaired to valid UTF-8. NULL and the empty text are null: unknown. */
json_t *json_text(const char *text);

json_t *json_count(uint64_t count);
json_t *json_seconds(uint64_t ns);
json_t *json_time(uint64_t unix_ns);

/* A 64-bit id or address, as a string, since JavaScript would round it. */
json_t *json_address(uint64_t address);

/* Takes over the value. */
json_t *json_if(bool is_known, json_t *value);

/* The text under that key, borrowed. It is empty if the object has no text there. */
const char *json_text_at(const json_t *object, const char *key);

/* Sets "a.b.c", making the objects on the way. Takes over the value. */
void json_set_path(json_t *object, const char *path, json_t *value);
json_t *json_get_path(const json_t *object, const char *path); /* borrowed */

/* With a final newline. The caller frees it. */
char *json_render(const json_t *value, bool is_indented);

/* Compact, piece by piece, and with no newline. */
void json_write(const json_t *value, json_dump_callback_t write, void *context);

/* With a final newline, compact, at the end of a buffer. Takes over the value. */
void json_append(struct buffer *out, json_t *value);

/* An object that has members, without its closing brace, so that more can follow. Takes over the object. */
void json_append_open(struct buffer *out, json_t *object);
