/* Describes a struct's stored form once, for both writing and reading. A field that a file lacks keeps its value, so a
 * later version can add fields and still read this one's files. A codec only borrows its JSON, and belongs to the
 * thread that made it. */
#pragma once

#include "common/json.h"

struct codec {
    json_t *object; /* borrowed; NULL for a part that the file lacks */
    bool is_reading;
    bool *has_failed; /* set by a field of the wrong type */
};

/* The object under that name. */
struct codec codec_part(const struct codec *codec, const char *name);

/* The array under that name, borrowed; NULL if the file lacks it. */
json_t *codec_list(const struct codec *codec, const char *name);

/* The object at that index of a list. When writing, it is appended. */
struct codec codec_item(const struct codec *codec, json_t *list, size_t index);

/* Integers of any size, and bools. Those from 2^63 up are stored as negative. */
void codec_integer(const struct codec *codec, const char *name, void *field, size_t size, bool is_bool);
void codec_integers(const struct codec *codec, const char *name, void *fields, size_t count); /* of 64 bits */
void codec_text(const struct codec *codec, const char *name, char *field, size_t size);

#define CODE(codec, owner, field)                                                                                      \
    codec_integer(codec, #field, &(owner)->field, sizeof((owner)->field),                                              \
                  _Generic((owner)->field, bool                                                                        \
                           : true, default                                                                             \
                           : false))
#define CODE_ARRAY(codec, owner, field) codec_integers(codec, #field, (owner)->field, COUNT_OF((owner)->field))
#define CODE_TEXT(codec, owner, field) codec_text(codec, #field, (owner)->field, sizeof((owner)->field))
