/* Jansson, with constructors that cannot fail on what traces hold. Each returns a new reference. */
#pragma once

#include "common/buffer.h"
#include "common/text.h"

#include <jansson.h>

/* Repaired to valid UTF-8. NULL and the empty text are null: unknown. */
json_t *json_text(const char *text);

json_t *json_count(uint64_t count);
json_t *json_seconds(uint64_t ns);
json_t *json_time(uint64_t unix_ns);

/* A 64-bit id or address, as a string, since JavaScript would round it. */
json_t *json_address(uint64_t address);

/* Takes over the value. */
json_t *json_if(bool is_known, json_t *value);

/* Sets "a.b.c", making the objects on the way. Takes over the value. */
void json_set_path(json_t *object, const char *path, json_t *value);
json_t *json_get_path(const json_t *object, const char *path); /* borrowed */

/* With a final newline. The caller frees it. */
char *json_render(const json_t *value, bool is_indented);

/* The same, compact, at the end of a buffer. Takes over the value. */
void json_append(struct buffer *out, json_t *value);
