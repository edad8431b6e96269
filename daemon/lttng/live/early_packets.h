/* The packets of one live stream that have come before the metadata that describes them. If a user's first process
 * exits while its buffers are being made, LTTng sends their first packets at once, and describes them only when that
 * user's next process registers. Only the reader's thread calls these. */
#pragma once

#include "ctf/packet.h"
#include "lttng/relay/protocol.h"

/* A zeroed struct is empty. */
struct early_packets {
    struct early_packet *list; /* owned; the oldest comes first */
    size_t size;               /* in bytes of memory */
};

bool index_is_described(const struct viewer_index *index, const struct ctf_trace *trace);

/* Takes over the packet, which is not parsed. */
void early_packets_put(struct early_packets *early, struct ctf_packet *packet, const struct viewer_index *index);

/* Hands over the oldest. There must be one. */
struct ctf_packet *early_packets_take(struct early_packets *early, struct viewer_index *ret_index);

/* Metadata comes in pieces, so this looks at each of the packet's events too. False if there is no packet. */
bool early_packets_can_read_oldest(struct early_packets *early, const struct ctf_trace *trace);

bool early_packets_may_hold_events(const struct early_packets *early);
void early_packets_clear(struct early_packets *early);
