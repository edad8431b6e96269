#include "ctf/declare.h"

#include "common/clock.h"

#define MAX_STREAM_ID 255
#define MAX_EVENT_ID 65535

static const struct ctf_role_slot packet_header_slots[] = {
    { ROLE_MAGIC, SLOT_MAGIC }, { ROLE_STREAM_CLASS, SLOT_ID }, { ROLE_INSTANCE, SLOT_INSTANCE }, { 0 }
};
static const struct ctf_role_slot packet_context_slots[] = {
    { ROLE_TIME, SLOT_TIME },
    { ROLE_END_TIME, SLOT_END_TIME },
    { ROLE_CONTENT_BITS, SLOT_CONTENT_BITS },
    { ROLE_PACKET_BITS, SLOT_PACKET_BITS },
    { ROLE_SEQUENCE, SLOT_SEQUENCE },
    { ROLE_DISCARDED, SLOT_DISCARDED },
    { ROLE_CPU, SLOT_CPU },
    { 0 },
};
static const struct ctf_role_slot event_header_slots[] = { { ROLE_EVENT_CLASS, SLOT_ID },
                                                           { ROLE_TIME, SLOT_TIME },
                                                           { 0 } };
static const struct ctf_role_slot event_context_slots[] = {
    { ROLE_PID, SLOT_PID }, { ROLE_TID, SLOT_TID }, { ROLE_PID_NS, SLOT_PID_NS }, { 0 }
};

bool ctf_refuse(struct ctf_trace *trace, struct error *error, const char *why)
{
    trace->verdict = CTF_REFUSED;
    return fail(error, "%s", why);
}

static bool compile_one(struct ctf_trace *trace, const struct ctf_type *type, const struct ctf_role_slot *slots,
                        struct ctf_plan *ret, struct error *error)
{
    return ctf_plan_compile(&(struct ctf_part){ type, slots }, 1, &trace->parser.field_budget, ret, error);
}

/* Lengthens an array of pointers until `index` is in it. */
static void *reach(void *array, size_t *limit, size_t index)
{
    void **pointers = array;
    while (*limit <= index)
        APPEND(pointers, *limit, NULL);
    return pointers;
}

bool ctf_declare_trace(struct ctf_trace *trace, struct raw_text uuid, const struct ctf_type *packet_header,
                       struct error *error)
{
    if (trace->packet_header.step_count)
        return fail(error, "the trace is declared twice");
    TEXT_DECODE(trace->uuid, uuid);
    return compile_one(trace, packet_header, packet_header_slots, &trace->packet_header, error);
}

void ctf_declare_environment(struct ctf_trace *trace, const struct ctf_environment *environment)
{
    char domain[16], buffering[8];
    TEXT_DECODE(domain, environment->domain);
    TEXT_DECODE(buffering, environment->buffering_scheme);
    TEXT_DECODE(trace->hostname, environment->hostname);
    if (text_equal(domain, "kernel"))
        trace->verdict = CTF_KERNEL;
    if (text_equal(buffering, "uid"))
        trace->uid = environment->buffering_id;
}

bool ctf_declare_clock(struct ctf_trace *trace, const struct ctf_clock *clock, struct error *error)
{
    if (clock->frequency != SECOND)
        return ctf_refuse(trace, error, "the trace's clock does not count nanoseconds, as LTTng's own does");
    TEXT_DECODE(trace->boot_id, clock->uuid);
    trace->clock_offset_ns = clock->offset_seconds * SECOND + clock->offset_cycles;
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

bool ctf_declare_stream(struct ctf_trace *trace, const struct ctf_stream_declaration *declared, struct error *error)
{
    uint64_t id = declared->id;
    if (id > MAX_STREAM_ID)
        return fail(error, "a stream class id is over %d", MAX_STREAM_ID);
    trace->stream_classes = reach(trace->stream_classes, &trace->stream_id_limit, id);
    if (trace->stream_classes[id])
        return fail(error, "a stream class is declared twice");

    struct ctf_stream_class stream = { 0 };
    const struct ctf_part header[] = { { declared->event_header, event_header_slots },
                                       { declared->event_context, event_context_slots } };
    if (!compile_one(trace, declared->packet_context, packet_context_slots, &stream.packet_context, error) ||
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

bool ctf_declare_event(struct ctf_trace *trace, const struct ctf_event_declaration *declared, struct error *error)
{
    uint64_t id = declared->id, stream_id = declared->stream_id;
    struct ctf_stream_class *stream = stream_id < trace->stream_id_limit ? trace->stream_classes[stream_id] : NULL;
    if (stream_id > MAX_STREAM_ID)
        return fail(error, "a stream class id is over %d", MAX_STREAM_ID);
    if (id > MAX_EVENT_ID || trace->event_class_count > MAX_EVENT_ID)
        return fail(error, "more than %d event classes", MAX_EVENT_ID + 1);

    const struct ctf_type *payload = declared->payload;
    struct ctf_event_class event = { .id = (uint32_t)id,
                                     .stream_id = (uint32_t)stream_id,
                                     .index = (uint32_t)trace->event_class_count,
                                     .payload_align_mask = payload ? payload->align_bits - 1 : 0 };
    if (!compile_one(trace, declared->context, NULL, &event.context, error) ||
        !compile_one(trace, payload, NULL, &event.payload, error)) {
        ctf_plan_clear(&event.context);
        return false;
    }
    TEXT_DECODE(event.name, declared->name);
    struct ctf_layout layout;
    if (ctf_layout_of(payload, &layout))
        event.layout = memcpy(must_zalloc(sizeof layout), &layout, sizeof layout);
    struct ctf_event_class *kept = memcpy(must_zalloc(sizeof event), &event, sizeof event);
    APPEND(trace->event_classes, trace->event_class_count, kept);
    return !stream || join_stream(stream, kept, error);
}
