/* Remembers how far each stream has been read, to find what was lost and to read nothing twice. It outlives
 * connections and files: a relay replays a session from its beginning, and a stream can be split over many files.
 * A source owns it, and uses it on the reader's thread. */
#pragma once

#include "ctf/packet.h"
#include "ingest/positions.h"

/* A zeroed struct is empty. */
struct ctf_progress {
    struct progress_entry *entries; /* owned; the least recently used comes first */
};

/* What went missing since the stream's previous packet. */
struct ctf_gap {
    uint64_t since_ns;
    uint64_t packets_lost, events_discarded;
    bool is_break; /* packets that were read before a restart are not there to be read again */
};

/* False if this packet has been read before. */
bool ctf_progress_admit(struct ctf_progress *progress, const struct ctf_trace *trace,
                        const struct ctf_packet_info *packet, struct ctf_gap *ret);

/* An array that the caller frees. */
struct stream_position *ctf_progress_positions(const struct ctf_progress *progress, size_t *ret_count);

/* From before a restart. The stream may be read again from any point; only what lies between this position and that
 * point is lost. */
void ctf_progress_resume(struct ctf_progress *progress, const struct stream_position *position);

void ctf_progress_clear(struct ctf_progress *progress);
