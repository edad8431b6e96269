#include "translate.h"

#include <float.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>

#include "deliver.h"

/* Everything the tracer points to for one ABI 0 field. */
struct field_storage {
    struct lttng_ust_event_field field;
    union {
        struct lttng_ust_type_common common;
        struct lttng_ust_type_integer integer;
        struct lttng_ust_type_float floating;
        struct lttng_ust_type_string string;
        struct lttng_ust_type_array array;
        struct lttng_ust_type_sequence sequence;
    } type;
    struct lttng_ust_type_integer element_type;
    struct lttng_ust_event_field length_field;
    struct lttng_ust_type_integer length_type;
    char *length_name; /* owned */
};

struct event_storage {
    struct event event;
    struct field_storage fields[]; /* followed by the class's list: up to two pointers per field */
};

static bool is_known_encoding(uint32_t encoding)
{
    /* Both ABIs number them alike. */
    return encoding <= lttng_ust_string_encoding_ASCII;
}

static bool translate_integer(const struct abi0_integer *source, struct lttng_ust_type_integer *type, uint8_t *size)
{
    bool known_size = source->bits == 8 || source->bits == 16 || source->bits == 32 || source->bits == 64;
    bool known_base = source->base == 2 || source->base == 8 || source->base == 10 || source->base == 16;
    if (!known_size || !known_base || !is_known_encoding(source->encoding) || (source->flags & ~ABI0_INTEGER_SIGNED))
        return false;

    *size = source->bits / CHAR_BIT;
    *type = (struct lttng_ust_type_integer){
        .parent.type = lttng_ust_type_integer,
        .struct_size = sizeof *type,
        .size = source->bits,
        .alignment = trace_alignment(*size) * CHAR_BIT,
        .signedness = source->flags & ABI0_INTEGER_SIGNED,
        .base = source->base,
    };
    return true;
}

static bool translate_scalar(const struct abi0_scalar *source, struct lttng_ust_type_integer *type, uint8_t *size)
{
    return source->kind == ABI0_INTEGER && translate_integer(&source->integer, type, size);
}

static bool translate_float(const struct abi0_field *source, struct lttng_ust_type_float *type, uint8_t *size)
{
    uint32_t mantissa_bits = source->floating.mantissa_bits;
    *size = mantissa_bits == FLT_MANT_DIG ? sizeof(float) : sizeof(double);
    *type = (struct lttng_ust_type_float){
        .parent.type = lttng_ust_type_float,
        .struct_size = sizeof *type,
        .exp_dig = source->floating.exponent_bits,
        .mant_dig = mantissa_bits,
        .alignment = trace_alignment(*size) * CHAR_BIT,
    };
    return (mantissa_bits == FLT_MANT_DIG || mantissa_bits == DBL_MANT_DIG) &&
           type->exp_dig + mantissa_bits == (uint32_t)*size * CHAR_BIT;
}

static bool translate_string(const struct abi0_field *source, struct lttng_ust_type_string *type)
{
    *type = (struct lttng_ust_type_string){
        .parent.type = lttng_ust_type_string,
        .struct_size = sizeof *type,
        .encoding = source->string_encoding,
    };
    return is_known_encoding(source->string_encoding);
}

static bool translate_array(const struct abi0_field *source, struct field_storage *storage, struct field_plan *plan)
{
    storage->type.array = (struct lttng_ust_type_array){
        .parent.type = lttng_ust_type_array,
        .struct_size = sizeof storage->type.array,
        .elem_type = &storage->element_type.parent,
        .length = source->array.length,
        .encoding = source->array.element.integer.encoding,
    };
    return translate_scalar(&source->array.element, &storage->element_type, &plan->item_size);
}

/* ABI 0 implies a sequence's length. Today it is a field of its own, which has no slot for filters to read. */
static bool translate_sequence(const struct abi0_field *source, struct field_storage *storage, struct field_plan *plan)
{
    char *length_name;
    if (!translate_scalar(&source->sequence.length, &storage->length_type, &plan->length_size) ||
        !translate_scalar(&source->sequence.element, &storage->element_type, &plan->item_size) ||
        asprintf(&length_name, "_%s_length", source->name) < 0)
        return false;

    storage->length_name = length_name;
    storage->length_field = (struct lttng_ust_event_field){
        .struct_size = sizeof storage->length_field,
        .name = length_name,
        .type = &storage->length_type.parent,
        .nowrite = plan->filter_only,
        .nofilter = true,
    };
    storage->type.sequence = (struct lttng_ust_type_sequence){
        .parent.type = lttng_ust_type_sequence,
        .struct_size = sizeof storage->type.sequence,
        .elem_type = &storage->element_type.parent,
        .encoding = source->sequence.element.integer.encoding,
    };
    return true;
}

static bool translate_field(const struct abi0_field *source, struct field_storage *storage, struct field_plan *plan)
{
    *plan = (struct field_plan){ .kind = source->kind, .item_size = 1, .filter_only = source->filter_only != 0 };
    storage->field = (struct lttng_ust_event_field){
        .struct_size = sizeof storage->field,
        .name = source->name,
        .type = &storage->type.common,
        .nowrite = plan->filter_only,
    };

    switch (source->kind) {
    case ABI0_INTEGER:
        return translate_integer(&source->integer, &storage->type.integer, &plan->item_size);
    case ABI0_FLOAT:
        return translate_float(source, &storage->type.floating, &plan->item_size);
    case ABI0_STRING:
        return translate_string(source, &storage->type.string);
    case ABI0_ARRAY:
        return translate_array(source, storage, plan);
    case ABI0_SEQUENCE:
        return translate_sequence(source, storage, plan);
    default:
        return false;
    }
}

static bool translate_fields(struct event_storage *storage)
{
    struct event *event = &storage->event;
    const struct lttng_ust_event_field **list = (void *)&storage->fields[event->field_count];
    size_t largest_item = 1;

    for (uint32_t i = 0; i < event->field_count; i++) {
        struct field_plan *plan = &event->plan[i];
        if (!translate_field(&event->source->fields[i], &storage->fields[i], plan))
            return false;
        if (plan->kind == ABI0_SEQUENCE)
            list[event->class.nr_fields++] = &storage->fields[i].length_field;
        list[event->class.nr_fields++] = &storage->fields[i].field;
        if (!plan->filter_only)
            largest_item = MAX(largest_item, MAX(plan->item_size, plan->length_size));
    }
    event->class.fields = list;
    event->largest_alignment = trace_alignment(largest_item);
    return true;
}

static void describe_to_tracer(struct event *event, const struct lttng_ust_probe_desc *provider)
{
    const char *short_name = event->source->name + strlen(provider->provider_name) + strlen(":");
    event->class = (struct lttng_ust_tracepoint_class){
        .struct_size = sizeof event->class,
        .probe_callback = event_cookie(event),
        .signature = event->source->signature,
        .probe_desc = provider,
    };
    event->description = (struct lttng_ust_event_desc){
        .struct_size = sizeof event->description,
        .event_name = short_name,
        .probe_desc = provider,
        .tp_class = &event->class,
        .loglevel = event->source->log_level,
    };
    event->shadow = (struct lttng_ust_tracepoint){
        .struct_size = sizeof event->shadow,
        .provider_name = provider->provider_name,
        .event_name = short_name,
        .signature = event->source->signature,
    };
}

/* To the probe the event is always enabled and has one filter; deliver() applies the real sessions' settings. */
static void describe_to_probe(struct event *event)
{
    static const struct abi0_session active_session = { .active = 1 };
    static const struct abi0_channel open_channel = { .enabled = 1, .session = &active_session };

    event->hooks[0] = (struct abi0_hook){ .function = event->source->probe, .data = &event->live };
    event->cookie_hooks[0].function = event_cookie(event);
    event->live = (struct abi0_live_event){
        .channel = &open_channel,
        .enabled = 1,
        .filters = { &event->filter.link, &event->filter.link },
    };
    event->filter = (struct abi0_filter){
        .run = deliver_from_probe,
        .link = { &event->live.filters, &event->live.filters },
    };
}

struct event *translate_event(const struct abi0_event *source, const struct lttng_ust_probe_desc *provider)
{
    /* The tracer would refuse the whole provider for one name that is too long. */
    if (source->field_count > EVENT_MAX_FIELDS || strlen(source->name) >= LTTNG_UST_ABI_SYM_NAME_LEN)
        return NULL;

    size_t size_per_field = sizeof(struct field_storage) + 2 * sizeof(struct lttng_ust_event_field *);
    struct event_storage *storage = calloc(1, sizeof *storage + source->field_count * size_per_field);
    if (!storage)
        return NULL;

    struct event *event = &storage->event;
    event->source = source;
    event->field_count = source->field_count;
    describe_to_tracer(event, provider);
    describe_to_probe(event);
    if (!translate_fields(storage)) {
        translated_event_free(event);
        return NULL;
    }
    return event;
}

void translated_event_free(struct event *event)
{
    struct event_storage *storage = (struct event_storage *)event;
    for (uint32_t i = 0; i < event->field_count; i++)
        free(storage->fields[i].length_name);
    free(storage);
}
