/* What a process sends during a capture of call stacks.
 *
 * Input: u8 kind of capture, u8 size of the pieces, and the stream.
 * Needs: eventpipe/nettrace.c eventpipe/nettrace_blocks.c capture/samples.c capture/il_map.c clr/packed.c
 */
#include "harness.h"

#include "capture/samples.h"

struct listener {
    struct samples samples;
    uint64_t digest;
};

/* The seeds have no rundown, but its events have the layout of the loads whose ids come just before theirs. */
static void on_event(void *context, const struct nettrace_event *event)
{
    struct listener *listener = context;
    struct nettrace_event twin = *event;
    twin.provider = PROVIDER_RUNDOWN;
    twin.id += event->id == 143 ? 1 : 2;
    samples_add(&listener->samples, event);
    samples_add(&listener->samples, &twin);
    listener->digest = XXH3_64bits_withSeed(event->stack.data, event->stack.size, listener->digest + event->id);
    listener->digest = XXH3_64bits_withSeed(event->payload.data, event->payload.size, listener->digest);
}

static uint64_t read_in_pieces(enum stack_kind kind, const uint8_t *data, size_t size, size_t piece)
{
    struct listener listener = { .samples.kind = kind };
    CLEANUP(nettrace_clear) struct nettrace reader = { .on_event = on_event, .context = &listener };
    struct error error;
    bool is_good = true;
    for (size_t at = 0; at < size && is_good; at += piece)
        is_good = nettrace_feed(&reader, data + at, MIN(piece, size - at), &error);
    samples_weigh_by_cpu(&listener.samples, &(struct id_map){ 0 }, 1);
    samples_clear(&listener.samples);
    return listener.digest + reader.events_lost + is_good;
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    if (size < 3)
        return 0;
    enum stack_kind kind = data[0] % (STACKS_CPU + 1);
    assert(read_in_pieces(kind, data + 2, size - 2, size) == read_in_pieces(kind, data + 2, size - 2, 64 + data[1]));
    return 0;
}
