/* Metadata, and then a packet that is decoded by whatever the metadata has compiled to.
 *
 * Input: metadata in any form, up to the magic of a packet; then the packet.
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

static void read_packet(const struct ctf_trace *trace, const uint8_t *data, size_t size)
{
    AUTO_FREE struct ctf_packet *packet = parse_packet(trace, data, size);
    if (!packet)
        return;
    struct ctf_packet_reader reader;
    struct ctf_event event;
    ctf_packet_reader_start(&reader, packet);
    while (ctf_packet_read(&reader, &event) == CTF_READ_EVENT) {
        assert(event.payload + event.payload_size <= packet->data + size);
        read_fields(&event);
    }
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
