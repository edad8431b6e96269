/* What a process sends during a capture of call stacks.
 *
 * Input: u8 kind of capture, u8 size of the pieces, and the stream.
 * Needs: eventpipe/nettrace.c capture/samples.c capture/il_map.c clr/packed.c
 * Needs: capture/lock_waits.c capture/thread_time.c capture/thread_clocks.c proc/proc.c proc/proc_file.c
 */
#include "harness.h"

#include "capture/lock_waits.h"
#include "capture/thread_time.h"

struct listener {
    struct samples samples;
    struct thread_time time;
    struct lock_waits waits;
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
    if (listener->samples.kind == STACKS_WALL)
        thread_time_add(&listener->time, event);
    else if (listener->samples.kind == STACKS_CONTENTION)
        lock_waits_add(&listener->waits, event);
    listener->digest = XXH3_64bits_withSeed(event->stack.data, event->stack.size, listener->digest + event->id);
    listener->digest = XXH3_64bits_withSeed(event->payload.data, event->payload.size, listener->digest);
}

static uint64_t read_in_pieces(enum stack_kind kind, const uint8_t *data, size_t size, size_t piece)
{
    struct listener listener = { .samples.kind = kind };
    listener.time.samples = listener.waits.samples = &listener.samples;
    CLEANUP(nettrace_clear) struct nettrace reader = { .on_event = on_event, .context = &listener };
    struct error error;
    bool is_good = true;
    for (size_t at = 0; at < size && is_good; at += piece)
        is_good = nettrace_feed(&reader, data + at, MIN(piece, size - at), &error);
    lock_waits_clear(&listener.waits);
    thread_time_clear(&listener.time);
    samples_clear(&listener.samples);
    return listener.digest + reader.events_lost + is_good;
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    if (size < 3)
        return 0;
    enum stack_kind kind = data[0] % (STACKS_CONTENTION + 1);
    assert(read_in_pieces(kind, data + 2, size - 2, size) == read_in_pieces(kind, data + 2, size - 2, 64 + data[1]));
    return 0;
}
