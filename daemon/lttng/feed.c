#include "lttng/feed.h"

#include "common/log.h"

#include <inttypes.h>
#include <utlist.h>

#define MAX_WARNINGS_PER_TRACE 20

_Static_assert(sizeof(struct ctf_marks) == EVENT_MARKS_SIZE, "a ring copies the marks by this size");

/* Any process of the trace may have written the events that name none. */
static void report_pidless_events(struct feed_trace *trace)
{
    if (trace->pidless_until_ns)
        feed_trace_note_gap(trace, trace->pidless_since_ns, trace->pidless_until_ns);
    trace->pidless_since_ns = trace->pidless_until_ns = 0;
}

static void add_event(const struct feed_trace *trace, const struct ctf_event *event, enum record_kind kind)
{
    struct event_record record = { .head = { kind, trace->id, event->time_ns },
                                   .pid_ns = event->pid_ns,
                                   .pid = event->pid,
                                   .tid = event->tid,
                                   .class_index = event->class->index };
    if (kind == RECORD_EVENT) {
        record.payload_size = (uint32_t)event->payload_size;
        record.payload = event->payload;
        record.marks = &event->marks;
    }
    pipeline_add_event(trace->feed->ingest->pipeline, &record);
}

RARE static void leave_out(struct feed_trace *trace, const struct ctf_event *event, bool is_new)
{
    struct ingest_counters *counters = &trace->feed->ingest->counters;
    if (event->pid) {
        counters->events_oversized += is_new && event->class->layout;
        add_event(trace, event, RECORD_UNUSABLE_EVENT);
        return;
    }
    counters->events_without_pid += is_new;
    trace->pidless_since_ns = MIN(trace->pidless_since_ns ?: UINT64_MAX, event->time_ns);
    trace->pidless_until_ns = MAX(trace->pidless_until_ns, event->time_ns);
}

FUSED static void on_event(void *owner, const struct ctf_event *event, bool is_late)
{
    struct feed_trace *trace = ((struct feed_stream *)owner)->trace;
    struct ingest *ingest = trace->feed->ingest;
    if (event->time_ns > trace->last_wanted_ns)
        return;
    bool is_new = event->time_ns >= trace->counted_until_ns;
    ingest->counters.events += is_new;
    ingest->counters.events_late += is_new && is_late;
    if (!event->class->is_wanted) {
        ingest->counters.events_skipped += is_new;
    } else if (!event->pid || !event->class->layout || event->payload_size > PIPELINE_MAX_PAYLOAD) {
        leave_out(trace, event, is_new);
    } else {
        add_event(trace, event, RECORD_EVENT);
    }
}

void feed_note_loss(struct feed_stream *stream, const struct ctf_loss *loss)
{
    struct feed_trace *trace = stream->trace;
    struct ingest *ingest = trace->feed->ingest;
    if (loss->since_ns > trace->last_wanted_ns)
        return;
    feed_trace_announce(trace);
    if (!trace->counted_until_ns || loss->until_ns > trace->counted_until_ns) {
        ingest->counters.events_discarded += loss->events_discarded;
        ingest->counters.packets_lost += loss->packets_lost;
    }
    struct loss_record record = {
        { RECORD_LOSS, trace->id, loss->until_ns }, loss->since_ns, loss->events_discarded, loss->packets_lost, 0
    };
    if (loss->until_ns != UINT64_MAX)
        record.head.time_ns = MIN(loss->until_ns, trace->last_wanted_ns);
    pipeline_broadcast(ingest->pipeline, &record.head, sizeof record);
}

void feed_trace_note_gap(const struct feed_trace *trace, uint64_t since_ns, uint64_t until_ns)
{
    struct loss_record record = { .head = { RECORD_LOSS, trace->id, until_ns }, .since_ns = since_ns, .gaps = 1 };
    pipeline_broadcast(trace->feed->ingest->pipeline, &record.head, sizeof record);
}

void feed_note_gap(struct feed *feed, uint64_t since_ns, uint64_t until_ns)
{
    const struct feed_trace *trace;
    DL_FOREACH(feed->announced, trace)
        feed_trace_note_gap(trace, since_ns, until_ns);
}

void feed_note_damage(struct feed_stream *stream, uint64_t offset, const char *what)
{
    struct feed_trace *trace = stream->trace;
    trace->feed->ingest->counters.damaged_places++;
    if (trace->warnings == MAX_WARNINGS_PER_TRACE)
        return;
    bool is_last = ++trace->warnings == MAX_WARNINGS_PER_TRACE;
    log_warning("%s: offset %" PRIu64 ": %s%s", stream->name, offset, what,
                is_last ? " (further damage in this trace is only counted)" : "");
}

static void on_loss(void *owner, const struct ctf_loss *loss)
{
    feed_note_loss(owner, loss);
}

static void on_damage(void *owner, uint64_t offset, const char *what)
{
    feed_note_damage(owner, offset, what);
}

static void on_drained(void *owner)
{
    struct feed_stream *stream = owner;
    stream->trace->end_ns = MIN(MAX(stream->trace->end_ns, stream->end_ns), stream->trace->last_wanted_ns);
    stream->trace->whole_until_ns = MIN(stream->trace->whole_until_ns, stream->end_ns);
    feed_trace_release(stream->trace);
    free(stream->name);
    free(stream);
}

static void on_watermark(void *context, uint64_t time_ns)
{
    const struct feed *feed = context;
    struct feed_trace *trace;
    DL_FOREACH(feed->announced, trace) {
        report_pidless_events(trace);
        struct record record = { RECORD_WATERMARK, trace->id, MIN(time_ns, trace->last_wanted_ns) };
        pipeline_broadcast(feed->ingest->pipeline, &record, sizeof record);
    }
}

void feed_set_init(struct feed_set *set, struct ingest *ingest)
{
    *set = (struct feed_set){ .ingest = ingest };
    for (size_t i = 0; ingest->resumed && i < ingest->resumed->stream_count; i++)
        ctf_progress_resume(&set->progress, &ingest->resumed->streams[i]);
}

void feed_set_destroy(struct feed_set *set)
{
    ctf_progress_clear(&set->progress);
}

void feed_set_add_position(const struct feed_set *set, struct ingest_position *position)
{
    size_t count;
    AUTO_FREE struct stream_position *streams = ctf_progress_positions(&set->progress, &count);
    for (size_t i = 0; i < count; i++)
        APPEND(position->streams, position->stream_count, streams[i]);
    const struct feed_trace *trace;
    DL_FOREACH2(set->traces, trace, next_of_all) {
        struct trace_position mark = { .time_ns =
                                           MAX(ctf_merge_watermark(trace->feed->merge), trace->reached_before_ns) };
        FORMAT(mark.uuid, "%s", trace->ctf->uuid);
        APPEND(position->traces, position->trace_count, mark);
    }
}

void feed_init(struct feed *feed, struct feed_set *set, const char *session, bool is_live)
{
    static const struct ctf_sink sink = { on_event, on_loss, on_damage, on_drained, on_watermark };
    *feed = (struct feed){ .set = set, .ingest = set->ingest, .is_live = is_live };
    feed->merge = ctf_merge_new(&sink, feed, &set->progress);
    FORMAT(feed->session, "%s", session);
}

void feed_destroy(struct feed *feed)
{
    ctf_merge_free(feed->merge);
}

struct feed_trace *feed_add_trace(struct feed *feed, struct ctf_trace *ctf)
{
    struct feed_trace *trace = must_zalloc(sizeof *trace);
    *trace = (struct feed_trace){ .feed = feed, .ctf = ctf, .references = 1, .whole_until_ns = UINT64_MAX };
    uint64_t until_unix_ns = feed->ingest->until_unix_ns;
    trace->last_wanted_ns = until_unix_ns ? minus_or_zero(until_unix_ns, ctf->clock_offset_ns) : UINT64_MAX;
    return trace;
}

static void announce_closing(struct feed_trace *trace)
{
    struct ingest *ingest = trace->feed->ingest;
    report_pidless_events(trace);
    struct closing_record record = { { RECORD_TRACE_CLOSED, trace->id, trace->end_ns },
                                     MIN(trace->whole_until_ns, trace->end_ns) };
    pipeline_broadcast(ingest->pipeline, &record.head, sizeof record);
    ingest_close_trace(ingest, trace->ctf->uuid, MAX(record.whole_until_ns, trace->reached_before_ns));
    DL_DELETE(trace->feed->announced, trace);
    DL_DELETE2(trace->feed->set->traces, trace, prev_of_all, next_of_all);
}

void feed_trace_release(struct feed_trace *trace)
{
    if (--trace->references)
        return;
    if (trace->id)
        announce_closing(trace);
    ctf_trace_free(trace->ctf);
    free(trace);
}

bool feed_trace_is_local(const struct feed_trace *trace)
{
    const char *boot_id = trace->feed->ingest->boot_id;
    return trace->feed->is_live && *boot_id && text_equal(boot_id, trace->ctf->boot_id);
}

static void announce_trace(struct feed_trace *trace)
{
    struct feed *feed = trace->feed;
    const struct ctf_trace *ctf = trace->ctf;
    struct opened_trace opened = ingest_open_trace(feed->ingest, ctf->uuid);
    trace->id = opened.id;
    trace->counted_until_ns = opened.counted_until_ns;
    trace->reached_before_ns = opened.reached_before_ns;
    DL_APPEND(feed->announced, trace);
    DL_APPEND2(feed->set->traces, trace, prev_of_all, next_of_all);

    struct trace_record record = { .head = { RECORD_TRACE_OPENED, trace->id, 0 },
                                   .clock_offset_ns = ctf->clock_offset_ns,
                                   .uid = ctf->uid,
                                   .is_live = feed->is_live,
                                   .is_local = feed_trace_is_local(trace),
                                   .has_pid_namespaces = !ctf_trace_lacks(ctf, SLOT_PID_NS) };
    FORMAT(record.uuid, "%s", ctf->uuid);
    FORMAT(record.boot_id, "%s", ctf->boot_id);
    FORMAT(record.hostname, "%s", ctf->hostname);
    FORMAT(record.session, "%s", feed->session);
    pipeline_broadcast(feed->ingest->pipeline, &record.head, sizeof record);
}

static void announce_class(const struct feed_trace *trace, const struct ctf_event_class *class)
{
    size_t size = sizeof(struct class_record) + sizeof *class->layout;
    AUTO_FREE struct class_record *record = must_zalloc(size);
    record->head = (struct record){ RECORD_CLASS, trace->id, 0 };
    record->class_index = class->index;
    record->format = WIRE_CTF;
    FORMAT(record->name, "%s", class->name);
    memcpy(record->description, class->layout, sizeof *class->layout);
    pipeline_broadcast(trace->feed->ingest->pipeline, &record->head, size);
}

void feed_trace_announce(struct feed_trace *trace)
{
    struct pipeline *pipeline = trace->feed->ingest->pipeline;
    if (!trace->id)
        announce_trace(trace);
    while (trace->classes_announced < trace->ctf->event_class_count) {
        struct ctf_event_class *class = trace->ctf->event_classes[trace->classes_announced++];
        class->is_wanted = pipeline_wants(pipeline, class->name);
        if (class->is_wanted && class->layout)
            announce_class(trace, class);
    }
}

void *feed_add_stream(struct feed_trace *trace, size_t size, const char *name)
{
    struct feed_stream *stream = must_zalloc(size);
    stream->trace = trace;
    stream->name = must_strdup(name);
    stream->merged = ctf_merge_add(trace->feed->merge, trace->ctf, stream);
    trace->references++;
    return stream;
}

void feed_push(struct feed_stream *stream, struct ctf_packet *packet)
{
    struct ingest_counters *counters = &stream->trace->feed->ingest->counters;
    feed_trace_announce(stream->trace);
    if (packet->info.end_ns >= stream->trace->counted_until_ns) {
        counters->packets++;
        counters->bytes += packet->size;
    }
    stream->end_ns = MAX(stream->end_ns, packet->info.end_ns);
    ctf_merge_push(stream->merged, packet);
}

void feed_promise(struct feed_stream *stream, uint64_t watermark_ns)
{
    stream->end_ns = MAX(stream->end_ns, watermark_ns);
    ctf_merge_promise(stream->merged, watermark_ns);
}

char *feed_context_remedy(const char *session)
{
    AUTO_FREE char *word = text_shell_word(session);
    return must_format("its events do not say which process wrote them. LTTng takes contexts only before a session "
                       "first starts, so create it again and, before `lttng start`, run: "
                       "lttng add-context --userspace --session=%s --type=vpid --type=vtid --type=pid_ns",
                       word);
}
