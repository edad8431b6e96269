#include "ctf/plan.h"

#define MAX_VISIBLE_INTEGERS 512
#define MAX_ARRAY_LENGTH (UINT64_C(1) << 32)

/* An integer that a later sequence or variant may refer to. It gets a slot only if one does. */
struct integer_field {
    const struct ctf_member *member;
    struct ctf_plan *plan;
    size_t step;
    uint64_t offset_bits;
    uint32_t slot; /* SLOT_COUNT while it has none */
};

struct compiler {
    const struct ctf_role_slot *slots;
    struct integer_field visible[MAX_VISIBLE_INTEGERS];
    size_t visible_count;
    uint32_t next_spare_slot;
    uint64_t captured_slots;
    size_t *budget;
    unsigned depth;
    struct error *error;
};

static bool compile(struct compiler *c, struct ctf_plan *plan, const struct ctf_member *member);

static struct ctf_step *add_step(struct ctf_plan *plan, struct ctf_step step, uint32_t align_bits)
{
    step.align_mask = align_bits - 1;
    APPEND(plan->steps, plan->step_count, step);
    return &plan->steps[plan->step_count - 1];
}

/* Adds fixed bits and returns their offset in the plan's last step. They join the block before them if its own
 * alignment is at least theirs, because only then is the padding between them known now. */
static uint64_t add_fixed(struct ctf_plan *plan, uint32_t align_bits, uint64_t bits)
{
    struct ctf_step *block = plan->step_count ? &plan->steps[plan->step_count - 1] : NULL;
    if (!block || block->op != STEP_BLOCK || block->align_mask < align_bits - 1)
        block = add_step(plan, (struct ctf_step){ .op = STEP_BLOCK }, align_bits);
    uint64_t offset = roundup(block->size, align_bits);
    block->size = offset + bits;
    return offset;
}

static bool capture_into(struct compiler *c, struct integer_field *field, uint32_t slot)
{
    const struct ctf_type *type = field->member->type;
    if (type->is_big_endian || (type->bits > 57 && type->align_bits < 8))
        return fail(c->error, "field \"%s\" is big-endian or straddles 9 bytes", field->member->name);
    uint64_t mask = UINT64_MAX >> (64 - type->bits);
    struct ctf_step *block = &field->plan->steps[field->step];
    APPEND(block->captures, block->capture_count,
           (struct ctf_capture){ field->offset_bits, mask, slot == SLOT_TIME ? mask : UINT64_MAX, slot });
    field->slot = slot;
    c->captured_slots |= UINT64_C(1) << slot;
    return true;
}

static bool compile_integer(struct compiler *c, struct ctf_plan *plan, const struct ctf_member *member)
{
    if (c->visible_count == MAX_VISIBLE_INTEGERS)
        return fail(c->error, "more than %d integer fields", MAX_VISIBLE_INTEGERS);
    uint64_t offset = add_fixed(plan, member->type->align_bits, member->type->bits);
    struct integer_field *field = &c->visible[c->visible_count++];
    *field = (struct integer_field){ member, plan, plan->step_count - 1, offset, SLOT_COUNT };
    for (const struct ctf_role_slot *wanted = c->slots; wanted && wanted->role != ROLE_NONE; wanted++)
        if (wanted->role == member->role)
            return capture_into(c, field, wanted->slot);
    return true;
}

static struct integer_field *resolve(struct compiler *c, const struct ctf_member *reference)
{
    for (size_t i = c->visible_count; i-- > 0;) {
        struct integer_field *field = &c->visible[i];
        if (field->member != reference)
            continue;
        if (field->slot != SLOT_COUNT)
            return field;
        if (c->next_spare_slot == SLOT_COUNT) {
            fail(c->error, "too many sequences and variants");
            return NULL;
        }
        return capture_into(c, field, c->next_spare_slot++) ? field : NULL;
    }
    fail(c->error, "a length or a selector is not an earlier integer field");
    return NULL;
}

static bool compile_unnamed(struct compiler *c, struct ctf_plan *plan, const struct ctf_type *type)
{
    size_t visible_count = c->visible_count;
    bool compiled = compile(c, plan, &(struct ctf_member){ .name = "", .type = type });
    c->visible_count = visible_count; /* nothing outside can refer to its fields */
    return compiled;
}

static bool add_choice(struct compiler *c, struct ctf_step *step, const struct ctf_option *option)
{
    APPEND(step->choices, step->choice_count, (struct ctf_choice){ .low = option->low, .high = option->high });
    return compile_unnamed(c, &step->choices[step->choice_count - 1].plan, option->type);
}

static bool compile_variant(struct compiler *c, struct ctf_plan *plan, const struct ctf_type *type)
{
    const struct integer_field *selector = resolve(c, type->reference);
    if (!selector)
        return false;
    struct ctf_step *step = add_step(plan, (struct ctf_step){ .op = STEP_VARIANT, .slot = selector->slot }, 1);
    for (const struct ctf_option *option = type->options; option; option = option->next)
        if (!add_choice(c, step, option))
            return false;
    return true;
}

static bool compile_list(struct compiler *c, struct ctf_plan *plan, const struct ctf_type *type)
{
    const struct ctf_type *element = type->element;
    bool dense =
        (element->kind == CTF_INTEGER || element->kind == CTF_FLOAT) && element->bits % element->align_bits == 0;
    struct ctf_step step = { .op = STEP_REPEAT, .slot = SLOT_COUNT, .size = type->length };
    if (type->length > MAX_ARRAY_LENGTH)
        return fail(c->error, "an array is too long");
    if (type->kind == CTF_SEQUENCE) {
        const struct integer_field *length = resolve(c, type->reference);
        if (!length)
            return false;
        step.slot = length->slot;
    }

    if (!dense)
        return add_choice(c, add_step(plan, step, type->align_bits), &(struct ctf_option){ .type = element });
    if (type->kind == CTF_ARRAY)
        add_fixed(plan, type->align_bits, type->length * element->bits);
    else
        add_step(plan, (struct ctf_step){ .op = STEP_SEQUENCE, .slot = step.slot, .size = element->bits },
                 type->align_bits);
    return true;
}

static bool compile_struct(struct compiler *c, struct ctf_plan *plan, const struct ctf_type *type)
{
    add_fixed(plan, type->align_bits, 0);
    for (const struct ctf_member *member = type->members; member; member = member->next)
        if (!compile(c, plan, member))
            return false;
    return true;
}

static bool compile(struct compiler *c, struct ctf_plan *plan, const struct ctf_member *member)
{
    const struct ctf_type *type = member->type;
    if (*c->budget == 0)
        return fail(c->error, "the metadata declares too many fields");
    --*c->budget;
    if (c->depth == CTF_MAX_DEPTH)
        return fail(c->error, "types nest too deeply");
    bool compiled = true;
    c->depth++;
    switch (type->kind) {
    case CTF_INTEGER:
        compiled = compile_integer(c, plan, member);
        break;
    case CTF_FLOAT:
        add_fixed(plan, type->align_bits, type->bits);
        break;
    case CTF_STRING:
        add_step(plan, (struct ctf_step){ .op = STEP_STRING }, 8);
        break;
    case CTF_STRUCT:
        compiled = compile_struct(c, plan, type);
        break;
    case CTF_VARIANT:
        compiled = compile_variant(c, plan, type);
        break;
    case CTF_ARRAY:
    case CTF_SEQUENCE:
        compiled = compile_list(c, plan, type);
        break;
    }
    c->depth--;
    return compiled;
}

bool ctf_plan_compile(const struct ctf_part *parts, size_t part_count, size_t *budget, struct ctf_plan *ret,
                      struct error *error)
{
    struct compiler c = { .next_spare_slot = SLOT_FIRST_SPARE, .budget = budget, .error = error };
    struct ctf_plan plan = { 0 };
    for (size_t i = 0; i < part_count; i++) {
        c.slots = parts[i].slots;
        if (parts[i].type && !compile_unnamed(&c, &plan, parts[i].type)) {
            ctf_plan_clear(&plan);
            return false;
        }
    }
    plan.captured_slots = c.captured_slots;
    *ret = plan;
    return true;
}

void ctf_plan_clear(struct ctf_plan *plan)
{
    for (size_t i = 0; i < plan->step_count; i++) {
        struct ctf_step *step = &plan->steps[i];
        for (size_t j = 0; j < step->choice_count; j++)
            ctf_plan_clear(&step->choices[j].plan);
        free(step->choices);
        free(step->captures);
    }
    free(plan->steps);
    *plan = (struct ctf_plan){ 0 };
}
