#include "lttng/export/perfview.h"

#include "common/base.h"

#include <string.h>

#define METADATA_MAGIC 0x75D11D57U
#define TEXT_PER_PACKET (4 * KIB - sizeof(struct metadata_header))
#define CONTEXTS "\tevent.context := struct {\n"
#define EMPTY_PROCNAME "\t\tinteger { size = 8; align = 8; signed = 1; encoding = UTF8; base = 10; } _procname[0];\n"

struct __attribute__((packed)) metadata_header {
    uint32_t magic;
    uint8_t uuid[16];
    uint32_t checksum, content_bits, packet_bits;
    uint8_t schemes[3], major, minor;
};

/* The start of a packet as LTTng writes it on x86-64, and the two forms of an event's header. */
struct __attribute__((packed)) packet_header {
    uint8_t identity[32];
    uint64_t begin_ns, end_ns, content_bits, packet_bits, sequence, events_discarded;
    uint32_t cpu;
};

struct __attribute__((packed)) short_header {
    uint16_t id;
    uint32_t low_time_ns;
};

struct __attribute__((packed)) wide_header {
    uint16_t marker; /* all ones */
    uint32_t id;
    uint64_t time_ns;
};

/* False unless it consists of whole packets. */
static bool unwrap(const struct buffer *packets, struct metadata_header *header, struct buffer *text)
{
    for (size_t at = 0; at < packets->size; at += header->packet_bits / 8) {
        if (packets->size - at < sizeof *header)
            return false;
        memcpy(header, buffer_data(packets) + at, sizeof *header);
        size_t size = header->content_bits / 8;
        if (header->magic != METADATA_MAGIC || size < sizeof *header || header->content_bits > header->packet_bits ||
            size > packets->size - at)
            return false;
        buffer_append(text, buffer_data(packets) + at + sizeof *header, size - sizeof *header);
    }
    return text->size > 0;
}

static void wrap(struct buffer *packets, struct metadata_header header, const char *text, size_t size)
{
    for (size_t at = 0; at < size; at += TEXT_PER_PACKET) {
        size_t part = MIN(size - at, TEXT_PER_PACKET);
        header.content_bits = header.packet_bits = (uint32_t)(8 * (sizeof header + part));
        buffer_append(packets, &header, sizeof header);
        buffer_append(packets, text + at, part);
    }
}

void perfview_adapt_metadata(struct buffer *metadata)
{
    struct metadata_header header;
    CLEANUP(buffer_clear) struct buffer text = { 0 };
    if (!unwrap(metadata, &header, &text))
        return;
    buffer_append(&text, "", 1);
    const char *rest = (const char *)buffer_data(&text);
    if (strstr(rest, " _procname["))
        return;

    buffer_clear(metadata);
    for (const char *found; (found = strstr(rest, CONTEXTS)); rest = found + strlen(CONTEXTS)) {
        wrap(metadata, header, rest, (size_t)(found - rest));
        wrap(metadata, header, CONTEXTS EMPTY_PROCNAME, strlen(CONTEXTS EMPTY_PROCNAME));
    }
    wrap(metadata, header, rest, strlen(rest));
}

/* False also for another layout, as on arm64, where fields are aligned. */
static bool starts_with_short_header(const struct ctf_packet *packet, struct ctf_event *ret_event)
{
    struct ctf_packet_reader reader;
    ctf_packet_reader_start(&reader, packet);
    if (packet->info.events_at_bits != 8 * sizeof(struct packet_header) ||
        ctf_packet_read(&reader, ret_event) != CTF_READ_EVENT)
        return false;
    const struct packet_header *header = (const void *)packet->data;
    const struct short_header *event = (const void *)(header + 1);
    return header->content_bits == packet->info.content_bits && event->id == ret_event->class->id &&
           event->low_time_ns == (uint32_t)ret_event->time_ns;
}

void perfview_append_first_packet(struct buffer *out, const struct ctf_packet *packet)
{
    struct ctf_event event;
    size_t replaced = 0;
    if (starts_with_short_header(packet, &event)) {
        struct packet_header header = *(const struct packet_header *)packet->data;
        struct wide_header wide = { UINT16_MAX, event.class->id, event.time_ns };
        size_t added_bits = 8 * (sizeof wide - sizeof(struct short_header));
        header.content_bits += added_bits;
        header.packet_bits += added_bits;
        buffer_append(out, &header, sizeof header);
        buffer_append(out, &wide, sizeof wide);
        replaced = sizeof header + sizeof(struct short_header);
    }
    buffer_append(out, packet->data + replaced, packet->size - replaced);
}
