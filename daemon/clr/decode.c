#include "clr/decode.h"

#include "common/base.h"

bool clr_knows(const char *event_name)
{
    const struct clr_event_type *type = clr_event_type_named(event_name);
    return type && type->is_read;
}

static bool bind_ctf(const struct ctf_layout *layout, struct clr_binding *binding)
{
    const struct clr_event_type *type = binding->type;
    for (size_t i = 0; i < CLR_MAX_FIELDS && type->fields[i]; i++) {
        int index = ctf_layout_find(layout, type->fields[i]);
        if (index < 0)
            return false;
        binding->fields[i] = layout->fields[index];
    }
    return true;
}

static bool bind_eventpipe(unsigned pointer_size, struct clr_binding *binding)
{
    const struct clr_event_type *type = binding->type;
    if (type->kind == CLR_DUMP_ROOTS) /* clr_take_root() reads addresses of 64 bits */
        return pointer_size == sizeof(uint64_t);
    if (!type->from_fields)
        return true;
    return type->shape &&
           clr_shape_compile(type->shape, pointer_size, type->fields, CLR_MAX_FIELDS, &binding->shape, binding->fields);
}

bool clr_bind(const char *event_name, enum wire_format format, const void *description, struct clr_binding *ret)
{
    const struct clr_event_type *type = clr_event_type_named(event_name);
    if (!type || !type->is_read)
        return false;
    struct clr_binding binding = {
        .type = type, .kind = type->kind, .format = format, .keyword = clr_required_keyword(type)
    };
    if (!(format == WIRE_CTF ? bind_ctf(description, &binding)
                             : bind_eventpipe(*(const uint8_t *)description, &binding)))
        return false;
    *ret = binding;
    return true;
}

RARE static bool decode_eventpipe(const struct clr_binding *binding, const void *payload, size_t size,
                                  struct clr_event *ret)
{
    struct cursor bytes = cursor_over(payload, size);
    const struct clr_event_type *type = binding->type;
    if (type->from_packed) {
        type->from_packed(&bytes, ret);
    } else if (type->from_fields) {
        struct ctf_marks marks;
        if (!clr_shape_walk(&binding->shape, payload, size, &marks))
            return false;
        type->from_fields(&(struct clr_fields){ binding->fields, payload, &marks, binding->shape.is_utf16 }, ret);
    }
    return !bytes.overrun;
}

bool clr_decode(const struct clr_binding *binding, const struct event_record *record, struct clr_event *ret)
{
    ret->kind = binding->kind;
    ret->tid = record->tid;
    ret->time_ns = record->head.time_ns;
    if (binding->format == WIRE_EVENTPIPE)
        return decode_eventpipe(binding, record->payload, record->payload_size, ret);

    const struct clr_event_type *type = binding->type;
    const struct clr_fields fields = { binding->fields, record->payload, record->marks, false };
    if (type->from_fields)
        type->from_fields(&fields, ret);
    if (!type->from_packed)
        return true;
    struct raw_text packed = ctf_field_bytes(fields.wanted, fields.payload, fields.marks);
    struct cursor bytes = cursor_over(packed.data, packed.size);
    type->from_packed(&bytes, ret);
    return !bytes.overrun;
}
