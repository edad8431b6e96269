/* Metadata, and then a packet that is decoded by whatever the metadata has compiled to.
 *
 * Input: metadata in either format and any form, up to the magic of a packet; then the packet.
 * Needs: ctf
 */
#include "harness.h"

static struct ctf_trace *parse_in_pieces(const uint8_t *data, size_t size, size_t piece)
{
    struct ctf_trace *trace = ctf_trace_new();
    for (size_t at = 0; at < size; at += piece)
        ctf_trace_add_metadata(trace, data + at, MIN(piece, size - at));
    ctf_trace_finish_metadata(trace);
    return trace;
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    static const uint32_t magic = CTF_PACKET_MAGIC;
    const uint8_t *packet = memmem(data, size, &magic, sizeof magic) ?: data + size;
    size_t metadata_size = (size_t)(packet - data);

    struct ctf_trace *whole = parse_in_pieces(data, metadata_size, metadata_size);
    struct ctf_trace *pieced = parse_in_pieces(data, metadata_size, size / 16 + 1);
    assert(whole->verdict == pieced->verdict && whole->event_class_count == pieced->event_class_count);
    if (whole->verdict == CTF_READABLE)
        read_packet(whole, packet, size - metadata_size);
    ctf_trace_free(whole);
    ctf_trace_free(pieced);
    return 0;
}
