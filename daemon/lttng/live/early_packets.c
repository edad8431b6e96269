#include "lttng/live/early_packets.h"

#include <utlist.h>

#define EMPTY_PACKET_SIZE 84 /* the header and context that LTTng writes for a 64-bit process */

struct early_packet {
    struct ctf_packet *packet; /* owned */
    struct viewer_index index;
    struct early_packet *prev, *next;
};

static size_t memory_of(const struct ctf_packet *packet)
{
    return sizeof(struct early_packet) + sizeof *packet + packet->size;
}

bool index_is_described(const struct viewer_index *index, const struct ctf_trace *trace)
{
    return index->stream_class_id < trace->stream_id_limit && trace->stream_classes[index->stream_class_id];
}

void early_packets_put(struct early_packets *early, struct ctf_packet *packet, const struct viewer_index *index)
{
    struct early_packet *entry = must_zalloc(sizeof *entry);
    *entry = (struct early_packet){ .packet = packet, .index = *index };
    DL_APPEND(early->list, entry);
    early->size += memory_of(packet);
}

struct ctf_packet *early_packets_take(struct early_packets *early, struct viewer_index *ret_index)
{
    AUTO_FREE struct early_packet *oldest = early->list;
    DL_DELETE(early->list, oldest);
    early->size -= memory_of(oldest->packet);
    *ret_index = oldest->index;
    return oldest->packet;
}

bool early_packets_can_read_oldest(struct early_packets *early, const struct ctf_trace *trace)
{
    struct error error;
    if (!early->list || !ctf_packet_parse(early->list->packet, trace, &error))
        return false;
    struct ctf_packet_reader reader;
    struct ctf_event event;
    enum ctf_read_result result;
    ctf_packet_reader_start(&reader, early->list->packet);
    do
        result = ctf_packet_read(&reader, &event);
    while (result == CTF_READ_EVENT);
    return result != CTF_READ_UNKNOWN_ID;
}

bool early_packets_may_hold_events(const struct early_packets *early)
{
    const struct early_packet *entry;
    DL_FOREACH(early->list, entry)
        if (entry->packet->size > EMPTY_PACKET_SIZE)
            return true;
    return false;
}

void early_packets_clear(struct early_packets *early)
{
    struct viewer_index index;
    while (early->list)
        free(early_packets_take(early, &index));
}
