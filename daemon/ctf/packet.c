#include "ctf/packet.h"

struct ctf_packet *ctf_packet_new(size_t size)
{
    struct ctf_packet *packet = must(malloc(sizeof *packet + size + CTF_SLACK));
    *packet = (struct ctf_packet){ .size = size, .data = (uint8_t *)(packet + 1) };
    memset(packet->data + size, 0, CTF_SLACK);
    return packet;
}

void ctf_packet_free(struct ctf_packet *packet)
{
    if (packet->release)
        packet->release(packet);
    else
        free(packet);
}

bool ctf_packet_parse(struct ctf_packet *packet, const struct ctf_trace *trace, struct error *error)
{
    uint64_t slots[SLOT_COUNT] = { 0 }, end = 8 * (uint64_t)packet->size;
    uint64_t position = ctf_plan_run(&trace->packet_header, packet->data, 0, end, slots);
    if (position == CTF_MALFORMED)
        return fail(error, "the packet is cut off in its header");
    if (slots[SLOT_MAGIC] != CTF_PACKET_MAGIC)
        return fail(error, "no packet starts here");
    uint64_t id = slots[SLOT_ID];
    const struct ctf_stream_class *class = id < trace->stream_id_limit ? trace->stream_classes[id] : NULL;
    if (!class)
        return fail(error, "the metadata does not describe this packet's stream");

    position = ctf_plan_run(&class->packet_context, packet->data, position, end, slots);
    if (position == CTF_MALFORMED)
        return fail(error, "the packet is cut off in its header");
    uint64_t content_bits = slots[SLOT_CONTENT_BITS], packet_bits = slots[SLOT_PACKET_BITS];
    if (content_bits < position || content_bits > packet_bits || packet_bits % 8 || packet_bits / 8 > CTF_MAX_PACKET)
        return fail(error, "the packet's sizes are impossible, or over 256 MiB");

    packet->info = (struct ctf_packet_info){
        .stream_class = class,
        .stream_class_id = id,
        .instance = slots[ctf_plan_captures(&trace->packet_header, SLOT_INSTANCE) ? SLOT_INSTANCE : SLOT_CPU],
        .begin_ns = slots[SLOT_TIME],
        .end_ns = slots[SLOT_END_TIME],
        .events_at_bits = position,
        .content_bits = content_bits,
        .size = packet_bits / 8,
        .sequence = slots[SLOT_SEQUENCE],
        .has_sequence = ctf_plan_captures(&class->packet_context, SLOT_SEQUENCE),
        .events_discarded = slots[SLOT_DISCARDED],
    };
    return true;
}

void ctf_packet_reader_start(struct ctf_packet_reader *reader, const struct ctf_packet *packet)
{
    *reader = (struct ctf_packet_reader){
        .packet = packet,
        .position = packet->info.events_at_bits,
        .end = MIN(packet->info.content_bits, 8 * (uint64_t)packet->size),
        .shortcut = ctf_shortcut_of(&packet->info.stream_class->event_header),
        .slots[SLOT_TIME] = packet->info.begin_ns,
    };
}

/* Fills the slots, and returns the position after the contexts. */
static uint64_t read_header(struct ctf_packet_reader *reader)
{
    const struct ctf_shortcut *shortcut = &reader->shortcut;
    const uint8_t *data = reader->packet->data, *event = data + reader->position / 8;
    uint64_t *slots = reader->slots, position = reader->position;
    if (position % 8 || position + shortcut->bits > reader->end ||
        (slots[SLOT_ID] = ctf_shortcut_read(shortcut, SLOT_ID, event)) >= shortcut->id_limit)
        return ctf_plan_run(&reader->packet->info.stream_class->event_header, data, position, reader->end, slots);

    slots[SLOT_TIME] +=
        (ctf_shortcut_read(shortcut, SLOT_TIME, event) - slots[SLOT_TIME]) & shortcut->probes[SLOT_TIME].mask;
    slots[SLOT_PID] = ctf_shortcut_read(shortcut, SLOT_PID, event);
    slots[SLOT_TID] = ctf_shortcut_read(shortcut, SLOT_TID, event);
    slots[SLOT_PID_NS] = ctf_shortcut_read(shortcut, SLOT_PID_NS, event);
    return position + shortcut->bits;
}

static uint64_t read_payload(struct ctf_packet_reader *reader, const struct ctf_event_class *class, uint64_t start,
                             struct ctf_marks *marks)
{
    const uint8_t *data = reader->packet->data;
    if (!class->layout || start > reader->end)
        return ctf_plan_run(&class->payload, data, start, reader->end, reader->slots);
    size_t size = ctf_layout_walk(class->layout, data + start / 8, (reader->end - start) / 8, marks);
    return size == CTF_OVERRUN ? CTF_MALFORMED : start + 8 * size;
}

enum ctf_read_result ctf_packet_read(struct ctf_packet_reader *reader, struct ctf_event *ret)
{
    const struct ctf_stream_class *stream = reader->packet->info.stream_class;
    const uint8_t *data = reader->packet->data;
    uint64_t *slots = reader->slots;
    if (reader->position >= reader->packet->info.content_bits)
        return CTF_READ_END;

    uint64_t start = read_header(reader);
    if (start == CTF_MALFORMED || start == reader->position)
        return CTF_READ_MALFORMED;
    const struct ctf_event_class *class =
        slots[SLOT_ID] < stream->event_id_limit ? stream->events_by_id[slots[SLOT_ID]] : NULL;
    if (!class)
        return CTF_READ_UNKNOWN_ID;
    if (class->context.step_count &&
        (start = ctf_plan_run(&class->context, data, start, reader->end, slots)) == CTF_MALFORMED)
        return CTF_READ_MALFORMED;

    start = (start + class->payload_align_mask) & ~class->payload_align_mask;
    uint64_t end = read_payload(reader, class, start, &ret->marks);
    if (end == CTF_MALFORMED)
        return CTF_READ_MALFORMED;
    reader->position = end;
    ret->class = class;
    ret->time_ns = slots[SLOT_TIME];
    ret->pid_ns = slots[SLOT_PID_NS];
    ret->pid = (uint32_t)slots[SLOT_PID];
    ret->tid = (uint32_t)slots[SLOT_TID];
    ret->payload = data + start / 8;
    ret->payload_size = end / 8 - start / 8;
    return CTF_READ_EVENT;
}
