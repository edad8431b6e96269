#include "ctf/declare.h"

#include "common/clock.h"

#define MAX_STREAM_ID 255
#define MAX_EVENT_ID 65535

#define COPY_VALUE(array, block, name) copy_value(array, sizeof(array), tsdl_value(block, name))

static const struct ctf_role packet_header_roles[] = {
    { "magic", SLOT_MAGIC }, { "stream_id", SLOT_ID }, { "stream_instance_id", SLOT_INSTANCE }, { 0 }
};
static const struct ctf_role packet_context_roles[] = {
    { "timestamp_begin", SLOT_TIME },
    { "timestamp_end", SLOT_END_TIME },
    { "content_size", SLOT_CONTENT_BITS },
    { "packet_size", SLOT_PACKET_BITS },
    { "packet_seq_num", SLOT_SEQUENCE },
    { "events_discarded", SLOT_DISCARDED },
    { "cpu_id", SLOT_CPU },
    { 0 },
};
static const struct ctf_role event_header_roles[] = { { "id", SLOT_ID }, { "timestamp", SLOT_TIME }, { 0 } };
static const struct ctf_role event_context_roles[] = {
    { "vpid", SLOT_PID }, { "vtid", SLOT_TID }, { "pid_ns", SLOT_PID_NS }, { 0 }
};

static void copy_value(char *out, size_t size, struct token value)
{
    text_decode((struct raw_text){ .data = (const uint8_t *)value.text, .size = (uint32_t)value.length }, out, size);
}

static bool refuse(struct ctf_trace *trace, struct error *error, const char *why)
{
    trace->verdict = CTF_REFUSED;
    return fail(error, "%s", why);
}

static bool compile_one(struct ctf_trace *trace, const struct ctf_type *type, const struct ctf_role *roles,
                        struct ctf_plan *ret, struct error *error)
{
    return ctf_plan_compile(&(struct ctf_part){ type, roles }, 1, &trace->parser.field_budget, ret, error);
}

/* Lengthens an array of pointers until `index` is in it. */
static void *reach(void *array, size_t *limit, size_t index)
{
    void **pointers = array;
    while (*limit <= index)
        APPEND(pointers, *limit, NULL);
    return pointers;
}

static bool declare_trace(struct ctf_trace *trace, const struct tsdl_block *block, struct error *error)
{
    struct token order = tsdl_value(block, "byte_order");
    if (token_is(order, "be") || token_is(order, "network"))
        return refuse(trace, error, "the trace is big-endian, which clrwatch does not read");
    if (trace->packet_header.step_count)
        return fail(error, "the trace is declared twice");
    COPY_VALUE(trace->uuid, block, "uuid");
    return compile_one(trace, tsdl_type(block, "packet.header"), packet_header_roles, &trace->packet_header, error);
}

static void declare_env(struct ctf_trace *trace, const struct tsdl_block *block)
{
    char domain[16], buffering[8];
    COPY_VALUE(domain, block, "domain");
    COPY_VALUE(buffering, block, "tracer_buffering_scheme");
    COPY_VALUE(trace->hostname, block, "hostname");
    if (text_equal(domain, "kernel"))
        trace->verdict = CTF_KERNEL;
    if (text_equal(buffering, "uid"))
        trace->uid = (int64_t)tsdl_number(block, "tracer_buffering_id", UINT64_MAX);
}

static bool declare_clock(struct ctf_trace *trace, const struct tsdl_block *block, struct error *error)
{
    if (tsdl_number(block, "freq", SECOND) != SECOND)
        return refuse(trace, error, "the trace's clock does not count nanoseconds, as LTTng's own does");
    COPY_VALUE(trace->boot_id, block, "uuid");
    trace->clock_offset_ns = tsdl_number(block, "offset_s", 0) * SECOND + tsdl_number(block, "offset", 0);
    return true;
}

static bool join_stream(struct ctf_stream_class *stream, struct ctf_event_class *event, struct error *error)
{
    stream->events_by_id = reach(stream->events_by_id, &stream->event_id_limit, event->id);
    if (stream->events_by_id[event->id])
        return fail(error, "an event id is declared twice");
    stream->events_by_id[event->id] = event;
    return true;
}

static bool declare_stream(struct ctf_trace *trace, const struct tsdl_block *block, struct error *error)
{
    uint64_t id = tsdl_number(block, "id", 0);
    if (id > MAX_STREAM_ID)
        return fail(error, "a stream class id is over %d", MAX_STREAM_ID);
    trace->stream_classes = reach(trace->stream_classes, &trace->stream_id_limit, id);
    if (trace->stream_classes[id])
        return fail(error, "a stream class is declared twice");

    struct ctf_stream_class stream = { 0 };
    const struct ctf_part header[] = { { tsdl_type(block, "event.header"), event_header_roles },
                                       { tsdl_type(block, "event.context"), event_context_roles } };
    if (!compile_one(trace, tsdl_type(block, "packet.context"), packet_context_roles, &stream.packet_context, error) ||
        !ctf_plan_compile(header, COUNT_OF(header), &trace->parser.field_budget, &stream.event_header, error)) {
        ctf_plan_clear(&stream.packet_context);
        return false;
    }
    trace->stream_classes[id] = memcpy(must_zalloc(sizeof stream), &stream, sizeof stream);

    /* LTTng declares the events first when an application is already running as the session starts. */
    bool all_joined = true;
    for (size_t i = 0; i < trace->event_class_count; i++)
        if (trace->event_classes[i]->stream_id == id)
            all_joined &= join_stream(trace->stream_classes[id], trace->event_classes[i], error);
    return all_joined;
}

static bool declare_event(struct ctf_trace *trace, const struct tsdl_block *block, struct error *error)
{
    uint64_t id = tsdl_number(block, "id", 0), stream_id = tsdl_number(block, "stream_id", 0);
    struct ctf_stream_class *stream = stream_id < trace->stream_id_limit ? trace->stream_classes[stream_id] : NULL;
    if (stream_id > MAX_STREAM_ID)
        return fail(error, "a stream class id is over %d", MAX_STREAM_ID);
    if (id > MAX_EVENT_ID || trace->event_class_count > MAX_EVENT_ID)
        return fail(error, "more than %d event classes", MAX_EVENT_ID + 1);

    const struct ctf_type *payload = tsdl_type(block, "fields");
    struct ctf_event_class event = { .id = (uint32_t)id,
                                     .stream_id = (uint32_t)stream_id,
                                     .index = (uint32_t)trace->event_class_count,
                                     .payload_align_mask = payload ? payload->align_bits - 1 : 0 };
    if (!compile_one(trace, tsdl_type(block, "context"), NULL, &event.context, error) ||
        !compile_one(trace, payload, NULL, &event.payload, error)) {
        ctf_plan_clear(&event.context);
        return false;
    }
    COPY_VALUE(event.name, block, "name");
    struct ctf_layout layout;
    if (ctf_layout_of(payload, &layout))
        event.layout = memcpy(must_zalloc(sizeof layout), &layout, sizeof layout);
    struct ctf_event_class *declared = memcpy(must_zalloc(sizeof event), &event, sizeof event);
    APPEND(trace->event_classes, trace->event_class_count, declared);
    return !stream || join_stream(stream, declared, error);
}

bool ctf_declare(struct ctf_trace *trace, const struct tsdl_block *block, struct error *error)
{
    if (token_is(block->keyword, "event"))
        return declare_event(trace, block, error);
    if (token_is(block->keyword, "stream"))
        return declare_stream(trace, block, error);
    if (token_is(block->keyword, "clock"))
        return declare_clock(trace, block, error);
    if (token_is(block->keyword, "trace"))
        return declare_trace(trace, block, error);
    if (token_is(block->keyword, "env"))
        declare_env(trace, block);
    return true;
}
