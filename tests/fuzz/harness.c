#include "harness.h"

#include "common/hash.h"
#include "common/log.h"

int LLVMFuzzerInitialize(int *argc, char ***argv)
{
    (void)argc, (void)argv;
    hash_seed = 0; /* so that an input takes the same path in every run */
    return 0;
}

const struct ctf_trace *recorded_trace(void)
{
    static struct ctf_trace *trace;
    if (trace)
        return trace;
    AUTO_FCLOSE FILE *file = fopen(FUZZ_METADATA, "re");
    if (!file) {
        log_error("cannot read %s, which scripts/fuzz writes: %m", FUZZ_METADATA);
        exit(EXIT_FAILURE);
    }
    trace = ctf_trace_new();
    char block[4096];
    for (size_t size; (size = fread(block, 1, sizeof block, file));)
        ctf_trace_add_metadata(trace, block, size);
    ctf_trace_finish_metadata(trace);
    assert(!*trace->problem.text);
    return trace;
}

uint8_t *exact_copy(const uint8_t *data, size_t size)
{
    return memcpy(must_zalloc(size), data, size);
}

struct cursor take_chunk(struct cursor *input)
{
    size_t wanted = cursor_u16(input), size = MIN(wanted, cursor_left(input));
    return cursor_over(cursor_take(input, size), size);
}

struct ctf_packet *parse_packet(const struct ctf_trace *trace, const uint8_t *data, size_t size)
{
    struct error error;
    struct ctf_packet *packet = ctf_packet_new(size);
    memcpy(packet->data, data, size);
    if (ctf_packet_parse(packet, trace, &error))
        return packet;
    free(packet);
    return NULL;
}

void read_fields(const struct ctf_event *event)
{
    const struct ctf_layout *layout = event->class->layout;
    AUTO_FREE uint8_t *payload = exact_copy(event->payload, event->payload_size);
    for (size_t i = 0; layout && i < layout->field_count; i++) {
        /* A binding goes by name, so any field may be read as any kind. */
        const struct ctf_field *field = &layout->fields[i];
        struct raw_text bytes = ctf_field_bytes(field, payload, &event->marks);
        assert((size_t)(bytes.data - payload) + bytes.size + field->size <= event->payload_size);
        ctf_field_real(field, payload, &event->marks);
    }
}

void read_packet(const struct ctf_trace *trace, const uint8_t *data, size_t size)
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
