#include "clr/shape.h"

#include "common/base.h"

#define POINTER_SIZED UINT8_MAX

struct field_type {
    const char *name;
    uint8_t kind, size;
};

static const struct field_type *type_named(const char *name)
{
    static const struct field_type types[] = {
        { "u8", FIELD_UNSIGNED, 1 },  { "u16", FIELD_UNSIGNED, 2 }, { "u32", FIELD_UNSIGNED, 4 },
        { "u64", FIELD_UNSIGNED, 8 }, { "f64", FIELD_FLOAT, 8 },    { "ptr", FIELD_UNSIGNED, POINTER_SIZED },
        { "utf16", FIELD_BYTES, 0 },  { "utf8", FIELD_BYTES, 0 },
    };
    for (size_t i = 0; i < COUNT_OF(types); i++)
        if (text_equal(types[i].name, name))
            return &types[i];
    return NULL;
}

static uint8_t terminator_size(const struct clr_shape *shape)
{
    return shape->is_utf16 ? 2 : 1;
}

/* False if there are too many strings. */
static bool place(struct clr_shape *shape, const struct field_type *type, unsigned pointer_size, struct ctf_field *ret)
{
    uint8_t run = shape->string_count, size = type->size == POINTER_SIZED ? (uint8_t)pointer_size : type->size;
    *ret = (struct ctf_field){ .kind = type->kind, .size = size, .run = run, .offset = shape->fixed_sizes[run] };
    shape->fixed_sizes[run] += size;
    if (size)
        return true;
    if (++shape->string_count == CTF_MAX_RUNS)
        return false;
    shape->is_utf16 = text_equal(type->name, "utf16");
    shape->fixed_sizes[shape->string_count] = terminator_size(shape);
    return true;
}

bool clr_shape_compile(const char *text, unsigned pointer_size, const char *const *names, size_t count,
                       struct clr_shape *ret, struct ctf_field *ret_fields)
{
    struct ctf_layout layout = { 0 };
    AUTO_FREE char *copy = must_strdup(text);
    *ret = (struct clr_shape){ 0 };
    for (char *rest = copy, *name; (name = strsep(&rest, ",")); layout.field_count++) {
        name += strspn(name, " ");
        const struct field_type *type = type_named(strsep(&name, " "));
        if (!type || layout.field_count == CTF_MAX_FIELDS ||
            !place(ret, type, pointer_size, &layout.fields[layout.field_count]))
            return false;
        FORMAT(layout.names[layout.field_count], "%s", name ?: "");
    }
    for (size_t i = 0; i < count && names[i]; i++) {
        int index = ctf_layout_find(&layout, names[i]);
        if (index < 0)
            return false;
        ret_fields[i] = layout.fields[index];
    }
    return true;
}

FUSED bool clr_shape_walk(const struct clr_shape *shape, const void *bytes, size_t size, struct ctf_marks *ret)
{
    struct cursor payload = cursor_over(bytes, size);
    for (size_t i = 0; i < shape->string_count; i++) {
        cursor_take(&payload, shape->fixed_sizes[i]);
        struct cursor ahead = payload;
        cursor_take(&payload, (shape->is_utf16 ? cursor_utf16(&ahead) : cursor_utf8(&ahead)).size);
        if (ahead.overrun)
            return false;
        ret->run_ends[i] = (uint32_t)payload.offset;
    }
    cursor_take(&payload, shape->fixed_sizes[shape->string_count]);
    ret->run_ends[shape->string_count] = (uint32_t)payload.offset;
    return !payload.overrun;
}
