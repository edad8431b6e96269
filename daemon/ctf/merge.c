#include "ctf/merge.h"

/* Each packet passes through the heap as its start, its events and its end, so loss is reported in its place in time.
 */
enum head { HEAD_GAP_START, HEAD_PACKET_START, HEAD_EVENT, HEAD_PACKET_END, HEAD_NOTHING };

struct ctf_stream {
    struct ctf_merge *merge;
    const struct ctf_trace *trace; /* borrowed */
    void *owner;
    size_t heap_index;

    enum head head;
    uint64_t head_ns; /* for HEAD_NOTHING, the time at which it holds the others back */
    struct ctf_event event;

    struct ctf_packet *first, *last; /* owned */
    size_t queued_bytes;
    struct ctf_packet_reader reader;
    struct ctf_loss pending_loss;    /* reported at the packet's end */
    struct ctf_packet_info previous; /* zeroed before the first packet, and once the gap after it has been reported */

    uint64_t watermark_ns;
    bool is_excused, has_ended;
};

struct ctf_merge {
    const struct ctf_sink *sink;
    void *context;
    struct ctf_progress *progress;
    struct ctf_stream **heap; /* owned; every stream, the earliest head first */
    size_t stream_count;
    uint64_t watermark_ns, next_step_ns;
    uint64_t ended_ns; /* the furthest that an ended stream has come */
};

static bool comes_before(const struct ctf_stream *a, const struct ctf_stream *b)
{
    return a->head_ns != b->head_ns ? a->head_ns < b->head_ns : a->head < b->head;
}

static void place(struct ctf_stream *stream, size_t index)
{
    stream->merge->heap[index] = stream;
    stream->heap_index = index;
}

static void restore_heap(struct ctf_stream *stream)
{
    struct ctf_stream **heap = stream->merge->heap;
    size_t at = stream->heap_index, count = stream->merge->stream_count;
    for (; at && comes_before(stream, heap[(at - 1) / 2]); at = (at - 1) / 2)
        place(heap[(at - 1) / 2], at);
    for (size_t child; (child = 2 * at + 1) < count; at = child) {
        child += child + 1 < count && comes_before(heap[child + 1], heap[child]);
        if (!comes_before(heap[child], stream))
            break;
        place(heap[child], at);
    }
    place(stream, at);
}

static void drop_first_packet(struct ctf_stream *stream)
{
    struct ctf_packet *packet = stream->first;
    stream->first = packet->next;
    stream->queued_bytes -= packet->size;
    ctf_packet_free(packet);
}

static void remove_stream(struct ctf_stream *stream)
{
    struct ctf_merge *merge = stream->merge;
    struct ctf_stream *last = merge->heap[--merge->stream_count];
    if (last != stream) {
        place(last, stream->heap_index);
        restore_heap(last);
    }
    while (stream->first)
        drop_first_packet(stream);
    merge->ended_ns = MAX(merge->ended_ns, stream->watermark_ns);
    merge->sink->drained(stream->owner);
    free(stream);
}

static bool has_gap_between(const struct ctf_packet_info *previous, const struct ctf_packet_info *next)
{
    return previous->end_ns && previous->end_ns < MIN(next->begin_ns, next->end_ns) &&
           (next->sequence > previous->sequence + 1 || next->events_discarded > previous->events_discarded);
}

/* Between packets: the head is the start of a gap, the next packet's start, or the watermark. */
static void await_packet(struct ctf_stream *stream)
{
    if (!stream->first) {
        stream->head = HEAD_NOTHING;
        stream->head_ns = stream->is_excused ? UINT64_MAX : stream->watermark_ns;
    } else if (has_gap_between(&stream->previous, &stream->first->info)) {
        stream->head = HEAD_GAP_START;
        stream->head_ns = stream->previous.end_ns;
    } else {
        stream->head = HEAD_PACKET_START;
        stream->head_ns = MIN(stream->first->info.begin_ns, stream->first->info.end_ns);
    }
}

/* A thread can move to another CPU during the gap, and its ends there must not be paired with starts from before it. */
static void start_gap(struct ctf_stream *stream)
{
    stream->merge->sink->loss(stream->owner, &(struct ctf_loss){ stream->head_ns, stream->head_ns, 0, 0 });
    stream->previous = (struct ctf_packet_info){ 0 };
    await_packet(stream);
}

static bool is_cut(const struct ctf_packet *packet)
{
    return 8 * (uint64_t)packet->size < packet->info.content_bits;
}

static const char *damage_text(const struct ctf_packet *packet, enum ctf_read_result result)
{
    if (result == CTF_READ_UNKNOWN_ID)
        return "the metadata does not describe this event";
    return is_cut(packet) ? "the packet is cut off" : "an event runs past the end of its packet";
}

RARE static void reach_end(struct ctf_stream *stream, enum ctf_read_result result)
{
    const struct ctf_packet *packet = stream->first;
    if (result != CTF_READ_END) {
        stream->merge->sink->damage(stream->owner, packet->file_offset + stream->reader.position / 8,
                                    damage_text(packet, result));
        stream->pending_loss.packets_lost++;
    }
    stream->head = HEAD_PACKET_END;
    stream->head_ns = packet->info.end_ns;
}

static bool read_event(struct ctf_stream *stream)
{
    enum ctf_read_result result = ctf_packet_read(&stream->reader, &stream->event);
    if (result != CTF_READ_EVENT) {
        reach_end(stream, result);
        return false;
    }
    /* A process in a time namespace stamps events with its own clock; they must not outstay their packet. */
    stream->head_ns = stream->event.time_ns = MIN(stream->event.time_ns, stream->first->info.end_ns);
    return true;
}

/* The head, and the events after it that are before that time. They come in long runs, which need no heap. */
FUSED static void pass_events(struct ctf_stream *stream, uint64_t before_ns)
{
    const struct ctf_merge *merge = stream->merge;
    do
        merge->sink->event(stream->owner, &stream->event, stream->head_ns < merge->watermark_ns);
    while (read_event(stream) && stream->head_ns < before_ns);
}

static void start_packet(struct ctf_stream *stream)
{
    const struct ctf_packet_info *info = &stream->first->info;
    struct ctf_gap gap;
    if (!ctf_progress_admit(stream->merge->progress, stream->trace, info, &gap)) {
        drop_first_packet(stream);
        await_packet(stream);
        return;
    }
    /* Discards lie just before or just after this packet's events. They are counted at its end, but both edges are
     * reported, so that nobody pairs a start with an end across the gap. */
    if (gap.packets_lost || gap.events_discarded || gap.is_break)
        stream->merge->sink->loss(stream->owner,
                                  &(struct ctf_loss){ gap.since_ns, stream->head_ns, 0, gap.packets_lost });
    stream->pending_loss = (struct ctf_loss){ gap.since_ns, info->end_ns, gap.events_discarded, 0 };
    stream->previous = *info;
    ctf_packet_reader_start(&stream->reader, stream->first);
    stream->head = HEAD_EVENT;
    read_event(stream);
}

static void end_packet(struct ctf_stream *stream)
{
    /* Nothing says how much more there was of a stream that breaks off. */
    if (stream->has_ended && !stream->first->next && is_cut(stream->first))
        stream->pending_loss.until_ns = UINT64_MAX;
    if (stream->pending_loss.events_discarded || stream->pending_loss.packets_lost)
        stream->merge->sink->loss(stream->owner, &stream->pending_loss);
    drop_first_packet(stream);
    await_packet(stream);
}

static void consume_head(struct ctf_stream *stream, uint64_t before_ns)
{
    if (stream->head == HEAD_EVENT)
        pass_events(stream, before_ns);
    else if (stream->head == HEAD_PACKET_START)
        start_packet(stream);
    else if (stream->head == HEAD_GAP_START)
        start_gap(stream);
    else
        end_packet(stream);
}

static void settle(struct ctf_stream *stream)
{
    if (stream->head == HEAD_NOTHING)
        await_packet(stream);
    if (stream->head == HEAD_NOTHING && stream->has_ended)
        remove_stream(stream);
    else
        restore_heap(stream);
}

static void announce(struct ctf_merge *merge, uint64_t time_ns)
{
    if (time_ns <= merge->watermark_ns)
        return;
    merge->watermark_ns = time_ns;
    merge->next_step_ns = time_ns - time_ns % CTF_WATERMARK_STEP + CTF_WATERMARK_STEP;
    merge->sink->watermark(merge->context, time_ns);
}

void *ctf_merge_run(struct ctf_merge *merge)
{
    while (merge->stream_count && merge->heap[0]->head != HEAD_NOTHING) {
        struct ctf_stream *stream = merge->heap[0];
        if (stream->head_ns >= merge->next_step_ns)
            announce(merge, stream->head_ns - stream->head_ns % CTF_WATERMARK_STEP);
        uint64_t turn_ends_ns = merge->next_step_ns;
        for (size_t child = 1; child <= 2 && child < merge->stream_count; child++)
            turn_ends_ns = MIN(turn_ends_ns, merge->heap[child]->head_ns);
        consume_head(stream, turn_ends_ns);
        settle(stream);
    }
    if (!merge->stream_count) {
        announce(merge, merge->ended_ns);
        return NULL;
    }
    const struct ctf_stream *blocker = merge->heap[0];
    if (blocker->is_excused)
        return NULL;
    announce(merge, blocker->head_ns);
    return blocker->owner;
}

struct ctf_merge *ctf_merge_new(const struct ctf_sink *sink, void *context, struct ctf_progress *progress)
{
    struct ctf_merge *merge = must_zalloc(sizeof *merge);
    *merge = (struct ctf_merge){ .sink = sink, .context = context, .progress = progress };
    return merge;
}

void ctf_merge_free(struct ctf_merge *merge)
{
    while (merge->stream_count)
        remove_stream(merge->heap[merge->stream_count - 1]);
    free(merge->heap);
    free(merge);
}

struct ctf_stream *ctf_merge_add(struct ctf_merge *merge, const struct ctf_trace *trace, void *owner)
{
    struct ctf_stream *stream = must_zalloc(sizeof *stream);
    stream->merge = merge;
    stream->trace = trace;
    stream->owner = owner;
    stream->head = HEAD_NOTHING;
    stream->heap_index = merge->stream_count;
    APPEND(merge->heap, merge->stream_count, stream);
    restore_heap(stream);
    return stream;
}

void ctf_merge_push(struct ctf_stream *stream, struct ctf_packet *packet)
{
    *(stream->first ? &stream->last->next : &stream->first) = packet;
    stream->last = packet;
    stream->queued_bytes += packet->size;
    ctf_merge_promise(stream, packet->info.end_ns);
}

void ctf_merge_promise(struct ctf_stream *stream, uint64_t watermark_ns)
{
    if (watermark_ns > stream->watermark_ns) {
        stream->watermark_ns = watermark_ns;
        stream->is_excused = false;
    }
    settle(stream);
}

void ctf_merge_excuse(struct ctf_stream *stream)
{
    stream->is_excused = true;
    settle(stream);
}

void ctf_merge_release(struct ctf_stream *stream)
{
    while (stream->head != HEAD_NOTHING)
        consume_head(stream, UINT64_MAX);
    settle(stream);
}

void ctf_merge_end(struct ctf_stream *stream)
{
    stream->has_ended = true;
    settle(stream);
}

uint64_t ctf_merge_watermark(const struct ctf_merge *merge)
{
    return merge->watermark_ns;
}

uint64_t ctf_stream_watermark(const struct ctf_stream *stream)
{
    return stream->watermark_ns;
}

size_t ctf_stream_queued_bytes(const struct ctf_stream *stream)
{
    return stream->queued_bytes;
}

bool ctf_stream_is_excused(const struct ctf_stream *stream)
{
    return stream->is_excused;
}
