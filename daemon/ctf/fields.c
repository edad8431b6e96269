#include "ctf/fields.h"

#include "common/base.h"

static bool classify(const struct ctf_type *type, const struct ctf_member *previous, struct ctf_field *ret)
{
    *ret = (struct ctf_field){ 0 };
    if (type->align_bits < 8 || type->align_bits > 64 || type->is_big_endian)
        return false;
    switch (type->kind) {
    case CTF_INTEGER:
        ret->kind = type->is_signed ? FIELD_SIGNED : FIELD_UNSIGNED;
        ret->size = (uint8_t)(type->bits / 8);
        return type->bits >= 8 && type->bits <= 64 && powerof2(type->bits);
    case CTF_FLOAT:
        ret->kind = FIELD_FLOAT;
        ret->size = (uint8_t)(type->bits / 8);
        return type->bits == 32 || type->bits == 64;
    case CTF_STRING:
        ret->kind = FIELD_STRING;
        return true;
    case CTF_SEQUENCE:
        ret->kind = FIELD_BYTES;
        return type->element->kind == CTF_INTEGER && type->element->bits == 8 && type->align_bits == 8 && previous &&
               previous->type->kind == CTF_INTEGER && previous == type->reference;
    default:
        return false;
    }
}

/* A field joins the last run if its offset there is known now. The payload itself starts aligned for every field. */
static bool place(struct ctf_layout *layout, struct ctf_field *field, uint8_t align)
{
    struct ctf_run *run = layout->run_count ? &layout->runs[layout->run_count - 1] : NULL;
    if (!run || run->tail || (layout->run_count > 1 && align - 1 > run->align_mask)) {
        if (layout->run_count == CTF_MAX_RUNS)
            return false;
        run = &layout->runs[layout->run_count++];
        run->align_mask = align - 1;
    }
    field->run = layout->run_count - 1;
    field->run_align_mask = run->align_mask;
    field->offset = (uint8_t)roundup(run->fixed_size, align);
    run->fixed_size = field->offset + field->size;
    if (field->size)
        run->length_size = field->size;
    else
        run->tail = field->kind;
    return true;
}

bool ctf_layout_of(const struct ctf_type *payload, struct ctf_layout *ret)
{
    *ret = (struct ctf_layout){ 0 };
    if (!payload)
        return true;
    const struct ctf_member *previous = NULL;
    for (const struct ctf_member *member = payload->members; member; previous = member, member = member->next) {
        struct ctf_field *field = &ret->fields[ret->field_count];
        if (ret->field_count == CTF_MAX_FIELDS || !classify(member->type, previous, field) ||
            !place(ret, field, (uint8_t)(member->type->align_bits / 8)))
            return false;
        FORMAT(ret->names[ret->field_count], "%s", member->name);
        ret->field_count++;
    }
    return payload->kind == CTF_STRUCT && (payload->align_bits >= 8 || !ret->field_count);
}

int ctf_layout_find(const struct ctf_layout *layout, const char *name)
{
    for (int i = 0; i < layout->field_count; i++)
        if (text_equal(layout->names[i], name))
            return i;
    return -1;
}

double ctf_field_real(const struct ctf_field *field, const uint8_t *payload, const struct ctf_marks *marks)
{
    union {
        uint64_t bits;
        double wide;
        float narrow;
    } value = { ctf_field_bits(field, payload, marks) };
    if (field->kind != FIELD_FLOAT)
        return 0;
    return field->size == sizeof(float) ? value.narrow : value.wide;
}
