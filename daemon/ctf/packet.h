/* Splits a packet into events.
 * A packet belongs to whoever holds it, and an event points into it. The reader's thread calls these. */
#pragma once

#include "ctf/shortcut.h"
#include "ctf/trace.h"

#define CTF_MAX_PACKET (256 * MIB)
#define CTF_PACKET_MAGIC 0xC1FC1FC1U

struct ctf_packet_info {
    const struct ctf_stream_class *stream_class;
    uint64_t stream_class_id, instance; /* together they name the stream within its trace */
    uint64_t begin_ns, end_ns;
    uint64_t events_at_bits, content_bits;
    size_t size; /* bytes, with padding */
    uint64_t sequence;
    bool has_sequence;
    uint64_t events_discarded; /* a running total for the stream */
};

struct ctf_packet {
    struct ctf_packet *next; /* in its stream's queue */
    struct ctf_packet_info info;
    uint64_t file_offset;                       /* for messages */
    size_t size;                                /* of the data, which may be less than the packet claims */
    uint8_t *data;                              /* followed by CTF_SLACK bytes */
    void (*release)(struct ctf_packet *packet); /* NULL for one of ctf_packet_new() */
};

struct ctf_event {
    const struct ctf_event_class *class;
    uint64_t time_ns;
    uint64_t pid_ns;   /* 0 without that context, as are the two below */
    uint32_t pid, tid; /* as the process sees them */
    const uint8_t *payload;
    size_t payload_size;
    struct ctf_marks marks; /* if the class has a layout */
};

struct ctf_packet_reader {
    const struct ctf_packet *packet;
    uint64_t position, end; /* bits */
    struct ctf_shortcut shortcut;
    uint64_t slots[SLOT_COUNT];
};

enum ctf_read_result { CTF_READ_EVENT, CTF_READ_END, CTF_READ_UNKNOWN_ID, CTF_READ_MALFORMED };

/* The caller fills in the data, then parses. It is one block, so free() releases it too. */
struct ctf_packet *ctf_packet_new(size_t size);
void ctf_packet_free(struct ctf_packet *packet);

/* Fills in `info`. The data need only reach past the packet's context. */
bool ctf_packet_parse(struct ctf_packet *packet, const struct ctf_trace *trace, struct error *error);

void ctf_packet_reader_start(struct ctf_packet_reader *reader, const struct ctf_packet *packet);

/* Events carry no length, so after anything but an event the rest of the packet is out of reach. */
enum ctf_read_result ctf_packet_read(struct ctf_packet_reader *reader, struct ctf_event *ret);
