#include "ctf/ctf2.h"

#include <math.h>
#include <stdarg.h>

#define MAX_EXACT 0x1p53

/* The root of the type that is being read. Members join it before they are read, so that locations can find them. */
struct scope {
    struct ctf2_reader *reader;
    const char *origin;
    struct ctf_type *root;
    unsigned depth;
};

static const struct ctf_role_word role_words[] = {
    { "packet-magic-number", ROLE_MAGIC },
    { "data-stream-class-id", ROLE_STREAM_CLASS },
    { "data-stream-id", ROLE_INSTANCE },
    { "default-clock-timestamp", ROLE_TIME },
    { "packet-end-default-clock-timestamp", ROLE_END_TIME },
    { "packet-content-length", ROLE_CONTENT_BITS },
    { "packet-total-length", ROLE_PACKET_BITS },
    { "packet-sequence-number", ROLE_SEQUENCE },
    { "discarded-event-record-counter-snapshot", ROLE_DISCARDED },
    { "event-record-class-id", ROLE_EVENT_CLASS },
    { 0 },
};

static const struct ctf_type byte_type = { .kind = CTF_INTEGER, .bits = 8, .align_bits = 8 };

static void read_type(struct scope *scope, const json_t *class, struct ctf_type *type);

void ctf2_reader_clear(struct ctf2_reader *reader)
{
    arena_clear(&reader->arena);
}

void ctf2_damaged(struct ctf2_reader *reader, const char *property)
{
    if (!reader->has_failed)
        fail(reader->error, "missing or invalid \"%s\"", property);
    reader->has_failed = true;
}

void ctf2_unsupported(struct ctf2_reader *reader, const char *format, ...)
{
    if (reader->has_failed)
        return;
    char what[256], valid[sizeof what];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(what, sizeof what, format, arguments);
    va_end(arguments);
    TEXT_DECODE(valid, raw_text_of(what));
    fail(reader->error, "clrwatch reads CTF 2 as LTTng writes it, and this has %s", valid);
    reader->has_failed = reader->is_unsupported = true;
}

const char *ctf2_text(struct ctf2_reader *reader, const json_t *object, const char *property, const char *fallback)
{
    const json_t *value = json_object_get(object, property);
    if (value && !json_is_string(value))
        ctf2_damaged(reader, property);
    return json_string_value(value) ?: fallback;
}

static const char *required_text(struct ctf2_reader *reader, const json_t *object, const char *property)
{
    const char *text = ctf2_text(reader, object, property, NULL);
    if (!text)
        ctf2_damaged(reader, property);
    return text ?: "";
}

static int64_t integer_of(struct ctf2_reader *reader, const json_t *value, const char *property)
{
    double number = json_number_value(value);
    if (!json_is_number(value) || number != floor(number))
        ctf2_damaged(reader, property);
    else if (fabs(number) >= MAX_EXACT)
        ctf2_unsupported(reader, "a number of more than 53 bits in \"%s\"", property);
    else
        return (int64_t)number;
    return 0;
}

static uint64_t required_unsigned(struct ctf2_reader *reader, const json_t *object, const char *property)
{
    int64_t number = integer_of(reader, json_object_get(object, property), property);
    if (number < 0)
        ctf2_damaged(reader, property);
    return (uint64_t)MAX(number, 0);
}

int64_t ctf2_signed(struct ctf2_reader *reader, const json_t *object, const char *property, int64_t fallback)
{
    const json_t *value = json_object_get(object, property);
    return value ? integer_of(reader, value, property) : fallback;
}

uint64_t ctf2_unsigned(struct ctf2_reader *reader, const json_t *object, const char *property, uint64_t fallback)
{
    return json_object_get(object, property) ? required_unsigned(reader, object, property) : fallback;
}

static const json_t *required_list(struct ctf2_reader *reader, const json_t *object, const char *property)
{
    const json_t *list = json_object_get(object, property);
    if (!json_array_size(list))
        ctf2_damaged(reader, property);
    return list;
}

static uint32_t alignment(struct ctf2_reader *reader, const json_t *class, const char *property)
{
    uint64_t bits = ctf2_unsigned(reader, class, property, 1);
    if (bits && bits <= CTF_MAX_ALIGN_BITS && powerof2(bits))
        return (uint32_t)bits;
    ctf2_damaged(reader, property);
    return 1;
}

static struct ctf_type *new_type(struct scope *scope)
{
    return arena_zalloc(&scope->reader->arena, sizeof(struct ctf_type));
}

/* A path passes through the element of a list, and through the option of a variant that is being read. */
static const struct ctf_member *member_within(const struct ctf_type *type, const char *name)
{
    while (type->element || type->options)
        type = type->element ?: type->options->type;
    const struct ctf_member *member = type->members;
    while (member && !text_equal(member->name, name))
        member = member->next;
    return member;
}

static const struct ctf_member *locate(struct scope *scope, const json_t *class, const char *property)
{
    const json_t *location = json_object_get(class, property), *path = json_object_get(location, "path");
    const char *origin = ctf2_text(scope->reader, location, "origin", NULL);
    if (path && !origin)
        ctf2_unsupported(scope->reader, "a field location without an origin");
    else if (path && !text_equal(origin, scope->origin))
        ctf2_unsupported(scope->reader, "a field in %s that depends on one in %s", scope->origin, origin);

    const struct ctf_member *member = NULL;
    for (size_t i = 0; i < json_array_size(path); i++) {
        const char *name = json_string_value(json_array_get(path, i));
        member = name ? member_within(member ? member->type : scope->root, name) : NULL;
        if (!member)
            break;
    }
    if (!member || member->type->kind != CTF_INTEGER)
        ctf2_damaged(scope->reader, property);
    return member;
}

static void read_number(struct scope *scope, const json_t *class, struct ctf_type *type)
{
    struct ctf2_reader *reader = scope->reader;
    uint64_t bits = required_unsigned(reader, class, "length");
    if (bits == 0)
        ctf2_damaged(reader, "length");
    else if (bits > 64)
        ctf2_unsupported(reader, "a number field of more than 64 bits");
    type->bits = (uint32_t)bits;
    type->align_bits = alignment(reader, class, "alignment");

    const char *byte_order = required_text(reader, class, "byte-order");
    type->is_big_endian = text_equal(byte_order, "big-endian");
    if (!type->is_big_endian && !text_equal(byte_order, "little-endian"))
        ctf2_damaged(reader, "byte-order");
    const char *usual_order = type->is_big_endian ? "last-to-first" : "first-to-last";
    if (!text_equal(ctf2_text(reader, class, "bit-order", usual_order), usual_order))
        ctf2_unsupported(reader, "a reversed bit order");
}

static void read_signed(struct scope *scope, const json_t *class, struct ctf_type *type)
{
    type->is_signed = true;
    read_number(scope, class, type);
}

static void read_string(struct scope *scope, const json_t *class, struct ctf_type *type)
{
    const char *encoding = ctf2_text(scope->reader, class, "encoding", "utf-8");
    if (!text_equal(encoding, "utf-8"))
        ctf2_unsupported(scope->reader, "a string in %s", encoding);
    type->align_bits = 8;
}

static void read_length(struct scope *scope, const json_t *class, struct ctf_type *type)
{
    if (type->kind == CTF_ARRAY)
        type->length = required_unsigned(scope->reader, class, "length");
    else
        type->reference = locate(scope, class, "length-field-location");
}

static void read_bytes(struct scope *scope, const json_t *class, struct ctf_type *type)
{
    read_length(scope, class, type);
    type->element = &byte_type;
    type->align_bits = byte_type.align_bits;
}

static void read_list(struct scope *scope, const json_t *class, struct ctf_type *type)
{
    read_length(scope, class, type);
    struct ctf_type *element = new_type(scope);
    type->element = element;
    read_type(scope, json_object_get(class, "element-field-class"), element);
    uint32_t minimum_bits = alignment(scope->reader, class, "minimum-alignment");
    type->align_bits = MAX(minimum_bits, element->align_bits);
}

static enum ctf_role read_role(struct ctf2_reader *reader, const json_t *class, const struct ctf_member *member)
{
    const json_t *roles = json_object_get(class, "roles");
    if (member->type->kind != CTF_INTEGER || !json_array_size(roles))
        return ctf_role_of_context(member->name);
    const char *word = json_string_value(json_array_get(roles, 0)) ?: "";
    enum ctf_role role = ctf_role_of(role_words, word);
    if (json_array_size(roles) > 1)
        ctf2_unsupported(reader, "a field with several roles");
    else if (role == ROLE_NONE)
        ctf2_unsupported(reader, "the role \"%s\"", word);
    else if (member->type->is_big_endian)
        ctf2_unsupported(reader, "big-endian headers");
    reader->roles |= 1U << role;
    return role;
}

static void read_structure(struct scope *scope, const json_t *class, struct ctf_type *type)
{
    struct ctf2_reader *reader = scope->reader;
    const json_t *members = json_object_get(class, "member-classes");
    if (members && !json_is_array(members))
        ctf2_damaged(reader, "member-classes");
    type->align_bits = alignment(reader, class, "minimum-alignment");

    struct ctf_member **end = &type->members;
    for (size_t i = 0; i < json_array_size(members) && !reader->has_failed; i++, end = &(*end)->next) {
        const json_t *entry = json_array_get(members, i), *member_class = json_object_get(entry, "field-class");
        struct ctf_type *member_type = new_type(scope);
        struct ctf_member *member = *end = arena_zalloc(&reader->arena, sizeof *member);
        *member = (struct ctf_member){ .name = required_text(reader, entry, "name"), .type = member_type };
        read_type(scope, member_class, member_type);
        member->role = read_role(reader, member_class, member);
        type->align_bits = MAX(type->align_bits, member_type->align_bits);
    }
}

static struct ctf_option *read_range(struct ctf2_reader *reader, const json_t *range)
{
    int64_t low = integer_of(reader, json_array_get(range, 0), "selector-field-ranges");
    int64_t high = integer_of(reader, json_array_get(range, 1), "selector-field-ranges");
    if (low > high)
        ctf2_damaged(reader, "selector-field-ranges");
    else if (low < 0)
        ctf2_unsupported(reader, "a variant with a negative selector");
    struct ctf_option *option = arena_zalloc(&reader->arena, sizeof *option);
    *option = (struct ctf_option){ .low = (uint64_t)low, .high = (uint64_t)high };
    return option;
}

/* Reads from the last option to the first, so that the one being read heads the list, where locations look for it. */
static void read_variant(struct scope *scope, const json_t *class, struct ctf_type *type)
{
    struct ctf2_reader *reader = scope->reader;
    type->reference = locate(scope, class, "selector-field-location");
    const json_t *options = required_list(reader, class, "options");
    for (size_t i = json_array_size(options); i-- > 0 && !reader->has_failed;) {
        const json_t *entry = json_array_get(options, i);
        const json_t *ranges = required_list(reader, entry, "selector-field-ranges");
        struct ctf_type *option_type = new_type(scope);
        for (size_t j = json_array_size(ranges); j-- > 0;) {
            struct ctf_option *option = read_range(reader, json_array_get(ranges, j));
            option->type = option_type;
            option->next = type->options;
            type->options = option;
        }
        read_type(scope, json_object_get(entry, "field-class"), option_type);
    }
}

static const struct {
    const char *name;
    enum ctf_kind kind;
    void (*read)(struct scope *scope, const json_t *class, struct ctf_type *type);
} field_classes[] = {
    { "fixed-length-unsigned-integer", CTF_INTEGER, read_number },
    { "fixed-length-signed-integer", CTF_INTEGER, read_signed },
    { "fixed-length-floating-point-number", CTF_FLOAT, read_number },
    { "null-terminated-string", CTF_STRING, read_string },
    { "static-length-string", CTF_ARRAY, read_bytes },
    { "static-length-blob", CTF_ARRAY, read_bytes },
    { "static-length-array", CTF_ARRAY, read_list },
    { "dynamic-length-string", CTF_SEQUENCE, read_bytes },
    { "dynamic-length-blob", CTF_SEQUENCE, read_bytes },
    { "dynamic-length-array", CTF_SEQUENCE, read_list },
    { "structure", CTF_STRUCT, read_structure },
    { "variant", CTF_VARIANT, read_variant },
};

static void read_type(struct scope *scope, const json_t *class, struct ctf_type *type)
{
    *type = (struct ctf_type){ .kind = CTF_STRUCT, .align_bits = 1 };
    if (json_is_string(class))
        ctf2_unsupported(scope->reader, "a field class alias");
    if (scope->depth == CTF_MAX_DEPTH)
        ctf2_unsupported(scope->reader, "types that nest too deeply");
    const char *name = required_text(scope->reader, class, "type");
    if (scope->reader->has_failed)
        return;

    for (size_t i = 0; i < COUNT_OF(field_classes); i++) {
        if (!text_equal(field_classes[i].name, name))
            continue;
        type->kind = field_classes[i].kind;
        scope->depth++;
        field_classes[i].read(scope, class, type);
        scope->depth--;
        return;
    }
    ctf2_unsupported(scope->reader, "a field of type \"%s\"", name);
}

const struct ctf_type *ctf2_scope(struct ctf2_reader *reader, const json_t *fragment, const char *property,
                                  const char *origin)
{
    reader->roles = 0;
    const json_t *class = json_object_get(fragment, property);
    if (!class)
        return NULL;
    struct scope scope = { .reader = reader, .origin = origin };
    scope.root = new_type(&scope);
    read_type(&scope, class, scope.root);
    if (scope.root->kind != CTF_STRUCT)
        ctf2_damaged(reader, property);
    return scope.root;
}
