#include "clr/decode.h"

bool clr_knows(const char *event_name)
{
    const struct clr_event_type *type = clr_event_type_named(event_name);
    return type && type->is_read;
}

bool clr_bind(const char *event_name, enum wire_format format, const void *description, struct clr_binding *ret)
{
    if (format != WIRE_CTF)
        return false;
    const struct ctf_layout *layout = description;
    const struct clr_event_type *type = clr_event_type_named(event_name);
    if (!type || !type->is_read)
        return false;
    struct clr_binding binding = { .type = type, .kind = type->kind, .keyword = clr_required_keyword(type) };
    for (size_t i = 0; i < CLR_MAX_FIELDS && type->fields[i]; i++) {
        int index = ctf_layout_find(layout, type->fields[i]);
        if (index < 0)
            return false;
        binding.fields[i] = layout->fields[index];
    }
    *ret = binding;
    return true;
}

bool clr_decode(const struct clr_binding *binding, const void *payload, struct clr_event *ret)
{
    const struct ctf_marked_payload *marked = payload;
    const struct clr_event_type *type = binding->type;
    const struct clr_fields fields = { binding->fields, marked->bytes, &marked->marks };
    ret->kind = binding->kind;
    if (type->from_fields)
        type->from_fields(&fields, ret);
    if (!type->from_packed)
        return true;
    struct raw_text packed = ctf_field_bytes(fields.wanted, fields.payload, fields.marks);
    struct cursor bytes = cursor_over(packed.data, packed.size);
    type->from_packed(&bytes, ret);
    return !bytes.overrun;
}
