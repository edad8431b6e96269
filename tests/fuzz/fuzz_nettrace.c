/* What a process sends during a capture of call stacks, or while it is watched.
 *
 * Input: u8 kind of capture, u8 size of the pieces, and the stream.
 * Needs: eventpipe/nettrace.c eventpipe/nettrace_blocks.c capture/samples.c capture/il_map.c clr/packed.c
 * Needs: capture/lock_waits.c capture/thread_time.c capture/thread_clocks.c proc/proc.c proc/proc_file.c
 * Needs: eventpipe/feed.c eventpipe/order.c ingest clr config/profile.c ctf stats proc
 * Wraps: pipeline_wants pipeline_add_event pipeline_broadcast
 */
#include "harness.h"

#include "capture/lock_waits.h"
#include "capture/thread_time.h"
#include "clr/decode.h"
#include "eventpipe/feed.h"
#include "stats/process.h"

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

/* Stands in for the rings and a worker. */
static struct {
    struct clr_binding bindings[256];
    struct process *process;
    uint64_t now_ns, out_of_order;
} worker;

static void consume_record(const struct event_record *record)
{
    worker.out_of_order += record->head.time_ns < worker.now_ns;
    worker.now_ns = MAX(worker.now_ns, record->head.time_ns);
    const struct clr_binding *binding = &worker.bindings[record->class_index];
    assert(binding->type);
    struct clr_event event;
    memset(&event, 0xA5, sizeof event); /* a field that a decoder leaves unset is then a wild one */
    if (record->head.kind == RECORD_EVENT && clr_decode(binding, record, &event))
        process_apply(worker.process, &event);
}

/* NOLINTBEGIN(bugprone-reserved-identifier, cert-dcl*) */
__typeof__(pipeline_wants) __wrap_pipeline_wants;
__typeof__(pipeline_add_event) __wrap_pipeline_add_event;
__typeof__(pipeline_broadcast) __wrap_pipeline_broadcast;

bool __wrap_pipeline_wants(const struct pipeline *pipeline, const char *event_name)
{
    (void)pipeline;
    return clr_knows(event_name);
}

void __wrap_pipeline_add_event(struct pipeline *pipeline, const struct event_record *event)
{
    (void)pipeline;
    AUTO_FREE void *payload = must_zalloc(event->payload_size); /* so that a read past it, or after it, is caught */
    struct event_record record = *event;
    record.payload = event->payload_size ? memcpy(payload, event->payload, event->payload_size) : payload;
    consume_record(&record);
}

void __wrap_pipeline_broadcast(struct pipeline *pipeline, const struct record *record, size_t size)
{
    (void)pipeline, (void)size;
    if (record->kind == RECORD_WATERMARK) {
        worker.now_ns = MAX(worker.now_ns, record->time_ns);
    } else if (record->kind == RECORD_CLASS) {
        const struct class_record *class = (const void *)record;
        bool is_bound = clr_bind(class->name, class->format, class->description, &worker.bindings[class->class_index]);
        assert(is_bound);
    }
}
/* NOLINTEND(bugprone-reserved-identifier, cert-dcl*) */

static void read_through_feed(const uint8_t *data, size_t size)
{
    struct journal_budget budget = { .limit = 16 * KIB, .pool_count = 1 };
    struct process_context context = { .pool.budget = &budget, .keeps_exception_messages = true };
    worker.process = process_new(&(struct identity){ .pid = 1 }, &context);
    worker.now_ns = worker.out_of_order = 0;

    struct ingest ingest = { 0 };
    struct eventpipe_trace trace = { .uuid = "", .hostname = "", .boot_id = "", .session = "", .kinds = UINT64_MAX };
    struct eventpipe_feed *feed = eventpipe_feed_new(&ingest, &trace);
    eventpipe_feed_identify(feed, 0, &(struct eventpipe_identity){ .application = "App", .runtime_version = "8.0.1" });
    if (eventpipe_feed_take(feed, data, size / 2, &(struct error){ "" })) {
        eventpipe_feed_promise(feed, eventpipe_feed_stream(feed)->header.started_ns);
        eventpipe_feed_take(feed, data + size / 2, size - size / 2, &(struct error){ "" });
    }
    eventpipe_feed_close(feed);
    assert(worker.out_of_order <= ingest.counters.events_late);
    process_free(worker.process);
    free(ingest.closed.all);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    if (size < 3)
        return 0;
    enum stack_kind kind = data[0] % (STACKS_CONTENTION + 1);
    assert(read_in_pieces(kind, data + 2, size - 2, size) == read_in_pieces(kind, data + 2, size - 2, 64 + data[1]));
    read_through_feed(data + 2, size - 2);
    return 0;
}
