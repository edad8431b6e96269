/* Prints what the decoder reads from a folder with one trace: a line of JSON for each event, in the merge's order.
 * A string is {"text": HEX} and a sequence {"bytes": HEX}, so that nothing is repaired on the way to the comparison. */
#include "common/log.h"
#include "ctf/merge.h"
#include "lttng/recording/recording_open.h"

#include <inttypes.h>

#define give_up(...) (log_error(__VA_ARGS__), exit(EXIT_FAILURE))

static void print_hex(const char *key, struct raw_text bytes)
{
    printf("{\"%s\": \"", key);
    for (size_t i = 0; i < bytes.size; i++)
        printf("%02x", bytes.data[i]);
    printf("\"}");
}

static void print_field(const struct ctf_field *field, const struct ctf_event *event)
{
    uint64_t bits = ctf_field_bits(field, event->payload, &event->marks);
    uint64_t sign = field->size ? UINT64_C(1) << (8 * field->size - 1) : 0;
    if (field->kind == FIELD_UNSIGNED)
        printf("%" PRIu64, bits);
    else if (field->kind == FIELD_SIGNED)
        printf("%" PRId64, (int64_t)((bits ^ sign) - sign));
    else if (field->kind == FIELD_FLOAT)
        printf("%.17e", ctf_field_real(field, event->payload, &event->marks));
    else
        print_hex(field->kind == FIELD_STRING ? "text" : "bytes",
                  ctf_field_bytes(field, event->payload, &event->marks));
}

static void on_event(void *file, const struct ctf_event *event, bool is_late)
{
    (void)file, (void)is_late;
    const struct ctf_layout *layout = event->class->layout;
    if (!layout)
        give_up("the payload of %s is not flat", event->class->name);
    printf("{\"name\": \"%s\", \"monotonic_ns\": %" PRIu64 ", \"context\": {\"vpid\": %" PRIu32 ", \"vtid\": %" PRIu32
           ", \"pid_ns\": %" PRIu64 "}, \"fields\": {",
           event->class->name, event->time_ns, event->pid, event->tid, event->pid_ns);
    for (size_t i = 0; i < layout->field_count; i++) {
        printf("%s\"%s\": ", i ? ", " : "", layout->names[i]);
        print_field(&layout->fields[i], event);
    }
    puts("}}");
}

static void on_loss(void *file, const struct ctf_loss *loss)
{
    give_up("%s: events were lost after %" PRIu64, ((struct recording_file *)file)->path, loss->since_ns);
}

static void on_damage(void *file, uint64_t offset, const char *what)
{
    give_up("%s: offset %" PRIu64 ": %s", ((struct recording_file *)file)->path, offset, what);
}

static void on_drained(void *file)
{
    recording_file_rest(file);
}

static void on_watermark(void *context, uint64_t time_ns)
{
    (void)context, (void)time_ns;
}

static struct ctf_packet *read_bytes(struct recording *recording, struct recording_file *file, uint64_t offset,
                                     size_t size)
{
    struct ctf_packet *bytes = ctf_packet_new(MIN(size, file->size - offset));
    bytes->file_offset = offset;
    if (recording_read(recording, file, offset, bytes->data, bytes->size) != (ssize_t)bytes->size)
        give_up("cannot read %s", file->path);
    return bytes;
}

static struct ctf_packet *read_packet(struct recording *recording, struct recording_file *file, uint64_t offset,
                                      size_t size, const struct ctf_trace *trace)
{
    struct error error;
    struct ctf_packet *packet = read_bytes(recording, file, offset, size);
    if (!ctf_packet_parse(packet, trace, &error))
        on_damage(file, offset, error.text);
    return packet;
}

static void add_stream(struct ctf_merge *merge, struct recording *recording, struct recording_file *file,
                       const struct ctf_trace *trace)
{
    struct ctf_stream *stream = ctf_merge_add(merge, trace, file);
    for (uint64_t offset = 0; offset < file->size;) {
        AUTO_FREE struct ctf_packet *header = read_packet(recording, file, offset, KIB, trace);
        ctf_merge_push(stream, read_packet(recording, file, offset, header->info.size, trace));
        offset += header->info.size;
    }
    ctf_merge_end(stream);
}

int main(int argc, char **argv)
{
    static const struct ctf_sink sink = {
        .event = on_event, .loss = on_loss, .damage = on_damage, .drained = on_drained, .watermark = on_watermark
    };
    struct error error = { "usage: ctf_dump FOLDER, which holds one trace" };
    struct recording *recording = argc == 2 ? recording_open(argv[1], &error) : NULL;
    if (!recording || recording->trace_count != 1)
        give_up("%s", error.text);

    const struct recording_trace *recorded = recording->traces;
    struct ctf_trace *trace = ctf_trace_new();
    AUTO_FREE struct ctf_packet *metadata = read_bytes(recording, recorded->metadata, 0, SIZE_MAX);
    ctf_trace_add_metadata(trace, metadata->data, metadata->size);
    ctf_trace_finish_metadata(trace);
    if (*trace->problem.text)
        give_up("%s: %s", recorded->metadata->path, trace->problem.text);

    CLEANUP(ctf_progress_clear) struct ctf_progress progress = { 0 };
    struct ctf_merge *merge = ctf_merge_new(&sink, NULL, &progress);
    for (struct recording_file *file = recorded->files; file < recorded->files + recorded->file_count; file++)
        if (file != recorded->metadata)
            add_stream(merge, recording, file, trace);
    ctf_merge_run(merge);

    ctf_merge_free(merge);
    ctf_trace_free(trace);
    recording_free(recording);
    return EXIT_SUCCESS;
}
