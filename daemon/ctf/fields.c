#include "ctf/fields.h"

#include "common/base.h"
#include "common/cursor.h"

static bool field_of(const struct ctf_type *type, const struct ctf_member *previous, struct ctf_field *ret)
{
    *ret = (struct ctf_field){ .size = (uint8_t)(type->bits / 8), .align = (uint8_t)(type->align_bits / 8) };
    if (type->align_bits < 8 || type->align_bits > 64 || type->is_big_endian)
        return false;
    switch (type->kind) {
    case CTF_INTEGER:
        ret->kind = type->is_signed ? FIELD_SIGNED : FIELD_UNSIGNED;
        return type->bits >= 8 && powerof2(type->bits);
    case CTF_FLOAT:
        ret->kind = FIELD_FLOAT;
        return type->bits == 32 || type->bits == 64;
    case CTF_STRING:
        ret->kind = FIELD_STRING;
        return true;
    case CTF_SEQUENCE:
        ret->kind = FIELD_BYTES;
        return type->element->bits == 8 && previous && text_equal(previous->name, type->reference);
    default:
        return false;
    }
}

bool ctf_layout_of(const struct ctf_type *payload, struct ctf_layout *ret)
{
    *ret = (struct ctf_layout){ 0 };
    if (!payload)
        return true;
    const struct ctf_member *previous = NULL;
    for (const struct ctf_member *member = payload->members; member; previous = member, member = member->next) {
        if (ret->field_count == CTF_MAX_FIELDS || !field_of(member->type, previous, &ret->fields[ret->field_count]))
            return false;
        FORMAT(ret->names[ret->field_count], "%s", ctf_plain_name(member->name));
        ret->field_count++;
    }
    return payload->kind == CTF_STRUCT;
}

int ctf_layout_find(const struct ctf_layout *layout, const char *name)
{
    for (int i = 0; i < layout->field_count; i++)
        if (text_equal(layout->names[i], name))
            return i;
    return -1;
}

/* Each size by itself, so that the copy is one load. */
static uint64_t read_unsigned(struct cursor *c, uint8_t size)
{
    return size == 8 ? cursor_u64(c) : size == 4 ? cursor_u32(c) : size == 2 ? cursor_u16(c) : cursor_uint(c, 1);
}

bool ctf_layout_read(const struct ctf_layout *layout, const uint8_t *payload, size_t size, struct ctf_value *values)
{
    struct cursor c = cursor_over(payload, size);
    uint64_t last_number = 0;
    for (size_t i = 0; i < layout->field_count; i++) {
        struct ctf_field field = layout->fields[i];
        struct ctf_value value = { 0 };
        if (field.align > 1)
            cursor_take(&c, -c.offset & (field.align - 1U));
        if (field.kind == FIELD_STRING) {
            value.bytes = cursor_utf8(&c);
        } else if (field.kind == FIELD_BYTES) {
            value.bytes = (struct raw_text){ .data = cursor_take(&c, last_number), .size = (uint32_t)last_number };
        } else {
            value.number = last_number = read_unsigned(&c, field.size);
            if (field.kind == FIELD_SIGNED) {
                uint64_t sign = UINT64_C(1) << (8 * field.size - 1);
                value.number = (value.number ^ sign) - sign;
            } else if (field.kind == FIELD_FLOAT && field.size == sizeof(float)) {
                float single;
                memcpy(&single, &last_number, sizeof single);
                value.real = single;
            }
        }
        values[i] = value;
    }
    return !c.overrun;
}
