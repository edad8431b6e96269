/* Writes metadata and packets as LTTng does, in any of its layouts. It shares no code with the decoder. */
#pragma once

#include "ctf/packet.h"

struct dialect {
    bool is_compact; /* the event header */
    bool is_aligned; /* each integer to its own size, as on architectures other than x86 */
};

/* The metadata through the stream class. The caller frees it. */
char *write_preamble(struct dialect dialect);

/* An event class named test:sample, with the fields u8 Kind, string Name and u64 Value. The caller frees it. */
char *write_sample_class(struct dialect dialect, uint32_t id);

/* Wraps text in a metadata packet, with that much padding. */
void write_metadata_packet(struct buffer *out, const char *text, size_t size, size_t padding);

/* A trace with the preamble and the sample class under each of these ids. */
#define SHORT_ID 3
#define LONG_ID 40 /* too large for a compact header */
struct ctf_trace *sample_trace(struct dialect dialect);

struct sample {
    uint64_t time_ns, value;
    uint32_t id;
    const char *name;
};

#define SAMPLE_PID 1234
#define SAMPLE_TID 1240
#define SAMPLE_PID_NS UINT64_C(4026531836)
#define SAMPLE_KIND 7

struct packet_frame {
    uint64_t instance, sequence, begin_ns, end_ns, events_discarded;
};

/* Not yet parsed. */
struct ctf_packet *write_packet(struct dialect dialect, struct packet_frame frame, const struct sample *samples,
                                size_t count);
