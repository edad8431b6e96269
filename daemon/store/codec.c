#include "store/codec.h"

#include "common/base.h"

/* When reading, the field if it is there and of that type. When writing, stores `fresh` and returns it. */
static json_t *member(const struct codec *codec, const char *name, json_type type, json_t *(*fresh)(void))
{
    if (!codec->is_reading) {
        json_t *value = fresh();
        json_object_set_new(codec->object, name, value);
        return value;
    }
    json_t *value = json_object_get(codec->object, name);
    *codec->has_failed |= value && json_typeof(value) != type;
    return value && json_typeof(value) == type ? value : NULL;
}

struct codec codec_part(const struct codec *codec, const char *name)
{
    return (struct codec){ member(codec, name, JSON_OBJECT, json_object), codec->is_reading, codec->has_failed };
}

json_t *codec_list(const struct codec *codec, const char *name)
{
    return member(codec, name, JSON_ARRAY, json_array);
}

struct codec codec_item(const struct codec *codec, json_t *list, size_t index)
{
    if (!codec->is_reading)
        json_array_append_new(list, json_object());
    *codec->has_failed |= !json_is_object(json_array_get(list, index));
    return (struct codec){ json_array_get(list, index), codec->is_reading, codec->has_failed };
}

void codec_integer(const struct codec *codec, const char *name, void *field, size_t size, bool is_bool)
{
    json_int_t number = 0;
    if (!codec->is_reading) {
        memcpy(&number, field, size);
        json_object_set_new(codec->object, name, json_integer(number));
        return;
    }
    const json_t *value = member(codec, name, JSON_INTEGER, NULL);
    number = is_bool ? json_integer_value(value) != 0 : json_integer_value(value);
    if (value)
        memcpy(field, &number, size);
}

void codec_integers(const struct codec *codec, const char *name, void *fields, size_t count)
{
    int64_t *numbers = fields;
    json_t *list = codec_list(codec, name);
    while (!codec->is_reading && count && !numbers[count - 1]) /* most end in zeros */
        count--;
    for (size_t i = 0; i < count; i++)
        if (codec->is_reading)
            numbers[i] = json_integer_value(json_array_get(list, i));
        else
            json_array_append_new(list, json_integer(numbers[i]));
}

void codec_text(const struct codec *codec, const char *name, char *field, size_t size)
{
    if (!codec->is_reading) {
        json_object_set_new(codec->object, name, *field ? json_text(field) : json_string(""));
        return;
    }
    const json_t *value = member(codec, name, JSON_STRING, NULL);
    if (value)
        text_decode(raw_text_of(json_string_value(value)), field, size);
}
