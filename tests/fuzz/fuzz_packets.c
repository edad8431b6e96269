/* Packets of a recorded trace, through the decoder and the merge, between all else that a source does to a stream.
 *
 * Input: steps of u8 action, u8 stream, and a chunk with a packet or a time.
 * Needs: ctf
 */
#include "harness.h"

#include "ctf/merge.h"

#define STREAMS 4

enum action { ACTION_PUSH, ACTION_RUN, ACTION_PROMISE, ACTION_EXCUSE, ACTION_RELEASE, ACTION_END, ACTION_COUNT };

struct run {
    struct ctf_merge *merge;
    struct ctf_stream *streams[STREAMS]; /* NULL until used, and once ended */
    size_t undrained;
    uint64_t watermark_ns;
};

static void on_event(void *run, const struct ctf_event *event, bool is_late)
{
    assert(is_late == (event->time_ns < ((struct run *)run)->watermark_ns));
    read_fields(event);
}

static void on_loss(void *run, const struct ctf_loss *loss)
{
    (void)run, (void)loss;
}

static void on_damage(void *run, uint64_t file_offset, const char *what)
{
    (void)run;
    assert(file_offset <= UINT16_MAX && *what);
}

static void on_drained(void *run)
{
    ((struct run *)run)->undrained--;
}

static void on_watermark(void *context, uint64_t time_ns)
{
    struct run *run = context;
    assert(time_ns > run->watermark_ns);
    run->watermark_ns = time_ns;
}

static void take_step(struct run *run, struct cursor *input)
{
    enum action action = cursor_uint(input, 1) % ACTION_COUNT;
    struct ctf_stream **stream = &run->streams[cursor_uint(input, 1) % STREAMS];
    struct cursor chunk = take_chunk(input);
    if (!*stream) {
        *stream = ctf_merge_add(run->merge, recorded_trace(), run);
        run->undrained++;
    }

    struct ctf_packet *packet;
    switch (action) {
    case ACTION_PUSH:
        if ((packet = parse_packet(recorded_trace(), chunk.data, chunk.size)))
            ctf_merge_push(*stream, packet);
        break;
    case ACTION_RUN:
        ctf_merge_run(run->merge);
        break;
    case ACTION_PROMISE:
        ctf_merge_promise(*stream, cursor_u64(&chunk));
        break;
    case ACTION_EXCUSE:
        ctf_merge_excuse(*stream);
        break;
    case ACTION_RELEASE:
        ctf_merge_release(*stream);
        break;
    default:
        ctf_merge_end(*stream);
        *stream = NULL;
    }
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    static const struct ctf_sink sink = {
        .event = on_event, .loss = on_loss, .damage = on_damage, .drained = on_drained, .watermark = on_watermark
    };
    CLEANUP(ctf_progress_clear) struct ctf_progress progress = { 0 };
    struct run run = { 0 };
    run.merge = ctf_merge_new(&sink, &run, &progress);
    for (struct cursor input = cursor_over(data, size); cursor_left(&input);)
        take_step(&run, &input);

    for (size_t i = 0; i < STREAMS; i++)
        if (run.streams[i])
            ctf_merge_end(run.streams[i]);
    const void *blocker = ctf_merge_run(run.merge);
    assert(!blocker && !run.undrained);
    ctf_merge_free(run.merge);
    return 0;
}
