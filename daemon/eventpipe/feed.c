#include "eventpipe/feed.h"

#include "clr/decode.h"
#include "common/clock.h"
#include "eventpipe/order.h"

#define MAX_HELD_BYTES (32 * MIB)    /* the runtime writes a sequence point after each 10 MB */
#define WATERMARK_STEP (10 * SECOND) /* rules judge no finer */
#define MAX_ROWS 256                 /* of the event table; an event's class is its row */
#define MAX_GIVEN_TEXT 1024
#define OWN_KINDS (CLR_KIND(IDENTITY) | CLR_KIND(RUNTIME_LISTED) | CLR_KIND(MODULE_LISTED))

/* These are held like events, so that they keep their place among them. */
enum { CLASS_OF_LOSS = MAX_ROWS };

/* What a feed notes on each class of its stream. Any other note is a row's index, plus FIRST_ROW_NOTE. */
enum { NOT_LOOKED_UP, SKIPPED, FIRST_ROW_NOTE };

struct eventpipe_feed {
    struct ingest *ingest; /* borrowed */
    struct nettrace stream;
    struct order order;
    void (*watch)(void *context, const struct nettrace_event *event);
    void *watch_context;

    uint32_t id, pid;
    uint64_t pid_ns;
    char uuid[40];
    int64_t clock_shift_ns;
    clr_kind_set kinds;
    bool is_announced[MAX_ROWS];
    uint8_t pointer_size; /* that the classes were announced with */

    uint64_t last_wanted_ns; /* the workers learn of nothing later */
    uint64_t watermark_ns;   /* that the workers know of */
    uint64_t passed_ns;      /* nothing older is held */
    uint64_t end_ns;         /* the furthest that any event or promise has come */
    uint64_t losses_noted;
};

static void announce_classes(struct eventpipe_feed *feed, uint8_t pointer_size)
{
    union {
        struct class_record record;
        uint8_t room[sizeof(struct class_record) + sizeof pointer_size];
    } class = { .record = { .head = { RECORD_CLASS, feed->id, 0 }, .format = WIRE_EVENTPIPE } };
    class.record.description[0] = feed->pointer_size = pointer_size;
    for (uint32_t row = 0; row < MAX_ROWS && clr_event_types[row].name; row++) {
        const struct clr_event_type *type = &clr_event_types[row];
        feed->is_announced[row] = feed->kinds >> type->kind & 1 && pipeline_wants(feed->ingest->pipeline, type->name) &&
                                  clr_bind(type->name, WIRE_EVENTPIPE, &pointer_size, &(struct clr_binding){ 0 });
        if (!feed->is_announced[row])
            continue;
        class.record.class_index = row;
        FORMAT(class.record.name, "%s", type->name);
        pipeline_broadcast(feed->ingest->pipeline, &class.record.head, sizeof class.room);
    }
}

static void send_watermark(struct eventpipe_feed *feed, uint64_t time_ns)
{
    if (time_ns <= feed->watermark_ns)
        return;
    feed->watermark_ns = time_ns;
    pipeline_broadcast(feed->ingest->pipeline, &(struct record){ RECORD_WATERMARK, feed->id, time_ns },
                       sizeof(struct record));
}

RARE static void send_loss(struct eventpipe_feed *feed, const void *payload)
{
    struct loss_record record;
    memcpy(&record, payload, sizeof record);
    feed->ingest->counters.events_discarded += record.events_discarded;
    pipeline_broadcast(feed->ingest->pipeline, &record.head, sizeof record);
}

static void send_event(struct eventpipe_feed *feed, const struct held_event *event, const void *payload)
{
    bool fits = event->size <= PIPELINE_MAX_PAYLOAD;
    struct event_record record = { .head = { fits ? RECORD_EVENT : RECORD_UNUSABLE_EVENT, feed->id, event->time_ns },
                                   .pid_ns = feed->pid_ns,
                                   .pid = event->pid,
                                   .tid = event->tid,
                                   .class_index = event->class_index,
                                   .payload_size = fits ? event->size : 0,
                                   .payload = payload };
    pipeline_add_event(feed->ingest->pipeline, &record);
    feed->ingest->counters.events_oversized += !fits;
}

static void pass_on(struct eventpipe_feed *feed, const struct held_event *event, const void *payload)
{
    feed->passed_ns = MAX(feed->passed_ns, event->time_ns);
    send_watermark(feed, event->time_ns - event->time_ns % WATERMARK_STEP);
    if (event->class_index == CLASS_OF_LOSS)
        send_loss(feed, payload);
    else
        send_event(feed, event, payload);
}

static void release_until(struct eventpipe_feed *feed, uint64_t time_ns)
{
    for (const struct held_event *event; (event = order_take(&feed->order, time_ns));)
        pass_on(feed, event, event->payload);
    feed->passed_ns = MAX(feed->passed_ns, MIN(time_ns, feed->end_ns));
}

/* A stream that promises nothing must not fill the memory. The price is that its later events may be late. */
static void hold(struct eventpipe_feed *feed, const struct held_event *event, const void *payload)
{
    if (event->time_ns <= feed->passed_ns) {
        pass_on(feed, event, payload);
        return;
    }
    order_add(&feed->order, event, payload);
    if (feed->order.events.size > MAX_HELD_BYTES && order_compact(&feed->order) > MAX_HELD_BYTES / 2)
        release_until(feed, UINT64_MAX);
}

static void hold_loss(struct eventpipe_feed *feed, uint64_t time_ns, const struct loss_record *record)
{
    if (record->since_ns <= feed->last_wanted_ns)
        hold(feed, &(struct held_event){ MIN(time_ns, feed->last_wanted_ns), sizeof *record, CLASS_OF_LOSS, 0, 0 },
             record);
}

/* The events went missing after the last one that their thread has sent, and by this time. */
RARE static void note_losses(struct eventpipe_feed *feed, uint64_t time_ns)
{
    uint64_t since_ns = MIN(feed->stream.lost_since_ns + (uint64_t)feed->clock_shift_ns, time_ns);
    struct loss_record record = { .head = { RECORD_LOSS, feed->id, MIN(time_ns, feed->last_wanted_ns) },
                                  .since_ns = since_ns,
                                  .events_discarded = feed->stream.events_lost - feed->losses_noted };
    feed->losses_noted = feed->stream.events_lost;
    hold_loss(feed, time_ns, &record);
}

static uint32_t look_up(struct eventpipe_feed *feed, const struct nettrace_event *event)
{
    const struct clr_event_type *type = NULL;
    if (event->provider == PROVIDER_RUNTIME || event->provider == PROVIDER_RUNDOWN)
        type = clr_eventpipe_type(event->provider == PROVIDER_RUNDOWN, event->id, event->version);
    size_t row = type ? (size_t)(type - clr_event_types) : MAX_ROWS;
    return row < MAX_ROWS && feed->is_announced[row] ? (uint32_t)row + FIRST_ROW_NOTE : SKIPPED;
}

RARE static void note_class(struct eventpipe_feed *feed, const struct nettrace_event *event)
{
    if (feed->stream.header.pointer_size != feed->pointer_size)
        announce_classes(feed, feed->stream.header.pointer_size);
    *event->note = look_up(feed, event);
}

FUSED static void on_event(void *context, const struct nettrace_event *event)
{
    struct eventpipe_feed *feed = context;
    struct ingest_counters *counters = &feed->ingest->counters;
    uint64_t time_ns = event->time_ns + (uint64_t)feed->clock_shift_ns;
    if (feed->watch)
        feed->watch(feed->watch_context, event);
    if (feed->stream.events_lost != feed->losses_noted)
        note_losses(feed, time_ns);
    if (time_ns > feed->last_wanted_ns)
        return;

    counters->events++;
    counters->events_late += time_ns < feed->passed_ns;
    feed->end_ns = MAX(feed->end_ns, time_ns);
    if (event->is_sorted)
        release_until(feed, time_ns);
    if (*event->note == NOT_LOOKED_UP)
        note_class(feed, event);
    if (*event->note == SKIPPED) {
        counters->events_skipped++;
        return;
    }
    struct held_event held = { time_ns, (uint32_t)event->payload.size, *event->note - FIRST_ROW_NOTE,
                               event->pid ?: feed->pid, (uint32_t)event->thread };
    hold(feed, &held, event->payload.data);
}

static void on_sequence_point(void *context, uint64_t time_ns)
{
    struct eventpipe_feed *feed = context;
    time_ns += (uint64_t)feed->clock_shift_ns;
    if (feed->stream.events_lost != feed->losses_noted)
        note_losses(feed, time_ns);
    feed->end_ns = MAX(feed->end_ns, MIN(time_ns, feed->last_wanted_ns));
    release_until(feed, time_ns);
}

struct eventpipe_feed *eventpipe_feed_new(struct ingest *ingest, const struct eventpipe_trace *trace)
{
    struct eventpipe_feed *feed = must_zalloc(sizeof *feed);
    uint64_t until_unix_ns = ingest->until_unix_ns;
    *feed = (struct eventpipe_feed){
        .ingest = ingest,
        .stream = { .on_event = on_event,
                    .on_sequence_point = on_sequence_point,
                    .context = feed,
                    .skips_stacks = true },
        .id = ingest_open_trace(ingest, trace->uuid).id,
        .pid = trace->pid,
        .pid_ns = trace->pid_ns,
        .clock_shift_ns = trace->clock_shift_ns,
        .kinds = trace->kinds | OWN_KINDS,
        .last_wanted_ns = until_unix_ns ? minus_or_zero(until_unix_ns, trace->clock_offset_ns) : UINT64_MAX,
    };
    FORMAT(feed->uuid, "%s", trace->uuid);

    struct trace_record record = { .head = { RECORD_TRACE_OPENED, feed->id, 0 },
                                   .clock_offset_ns = trace->clock_offset_ns,
                                   .uid = trace->uid,
                                   .is_live = trace->is_live,
                                   .is_local = trace->is_local,
                                   .source = SOURCE_EVENTPIPE,
                                   .keywords = trace->keywords };
    FORMAT(record.uuid, "%s", trace->uuid);
    FORMAT(record.boot_id, "%s", trace->boot_id);
    FORMAT(record.hostname, "%s", trace->hostname);
    FORMAT(record.session, "%s", trace->session);
    pipeline_broadcast(ingest->pipeline, &record.head, sizeof record);
    announce_classes(feed, sizeof(uint64_t)); /* and again if the stream turns out to have smaller pointers */
    return feed;
}

void eventpipe_feed_close(struct eventpipe_feed *feed)
{
    if (!feed)
        return;
    if (feed->stream.events_lost != feed->losses_noted)
        note_losses(feed, feed->end_ns);
    release_until(feed, UINT64_MAX);
    struct closing_record record = { { RECORD_TRACE_CLOSED, feed->id, feed->end_ns }, feed->end_ns };
    pipeline_broadcast(feed->ingest->pipeline, &record.head, sizeof record);
    ingest_close_trace(feed->ingest, feed->uuid, feed->end_ns);
    nettrace_clear(&feed->stream);
    order_clear(&feed->order);
    free(feed);
}

bool eventpipe_feed_take(struct eventpipe_feed *feed, const void *data, size_t size, struct error *error)
{
    feed->ingest->counters.bytes += size;
    return nettrace_feed(&feed->stream, data, size, error);
}

const struct nettrace *eventpipe_feed_stream(const struct eventpipe_feed *feed)
{
    return &feed->stream;
}

void eventpipe_feed_tap(struct eventpipe_feed *feed, void (*watch)(void *context, const struct nettrace_event *event),
                        void *context)
{
    feed->watch = watch;
    feed->watch_context = context;
    feed->stream.skips_stacks = false;
}

void eventpipe_feed_promise(struct eventpipe_feed *feed, uint64_t time_ns)
{
    time_ns = MIN(time_ns, feed->last_wanted_ns);
    feed->end_ns = MAX(feed->end_ns, time_ns);
    release_until(feed, time_ns);
    send_watermark(feed, time_ns);

    /* A process that has gone quiet does not keep the memory of its last burst. */
    if (!order_compact(&feed->order))
        order_clear(&feed->order);
    if (!feed->stream.unread.size)
        buffer_clear(&feed->stream.unread);
}

void eventpipe_feed_note_gap(struct eventpipe_feed *feed, uint64_t since_ns, uint64_t until_ns)
{
    bool has_end = until_ns != UINT64_MAX;
    struct loss_record record = { .head = { RECORD_LOSS, feed->id, until_ns },
                                  .since_ns = has_end ? since_ns : MAX(since_ns, feed->passed_ns) };
    record.gaps = has_end;
    record.packets_lost = !has_end;
    feed->ingest->counters.packets_lost += record.packets_lost;
    hold_loss(feed, has_end ? until_ns : MAX(since_ns, feed->end_ns), &record);
}

static void hold_own(struct eventpipe_feed *feed, uint64_t time_ns, uint32_t row, const void *payload, size_t size)
{
    if (time_ns > feed->last_wanted_ns)
        return;
    feed->end_ns = MAX(feed->end_ns, time_ns);
    hold(feed, &(struct held_event){ time_ns, (uint32_t)size, row, feed->pid, 0 }, payload);
}

static uint32_t row_of(enum clr_kind kind)
{
    return (uint32_t)(clr_event_type_of_kind(kind) - clr_event_types);
}

/* As the runtime describes itself, with no flags and no path. See clr_unpack_runtime_start(). */
static void hold_runtime_version(struct eventpipe_feed *feed, uint64_t time_ns, const char *version)
{
    struct __attribute__((packed)) {
        uint16_t instance, sku, version[3];
        uint8_t rest[35];
    } description = { 0 };
    for (size_t i = 0; i < COUNT_OF(description.version); i++) {
        char *end;
        description.version[i] = (uint16_t)strtoul(version, &end, 10);
        version = end + (*end == '.');
    }
    if (description.version[0])
        hold_own(feed, time_ns, row_of(CLR_RUNTIME_LISTED), &description, sizeof description);
}

void eventpipe_feed_identify(struct eventpipe_feed *feed, uint64_t time_ns, const struct eventpipe_identity *identity)
{
    const char *const texts[] = { identity->application, identity->service,   identity->version,
                                  identity->unit,        identity->container, identity->pod };
    const uint8_t is_repeat = true;
    CLEANUP(buffer_clear) struct buffer payload = { 0 };
    buffer_append(&payload, &identity->start_ticks, sizeof identity->start_ticks);
    buffer_append(&payload, &is_repeat, sizeof is_repeat);
    for (size_t i = 0; i < COUNT_OF(texts); i++) {
        if (texts[i] && *texts[i])
            buffer_append(&payload, texts[i], strnlen(texts[i], MAX_GIVEN_TEXT));
        buffer_append(&payload, "", 1);
    }
    hold_own(feed, time_ns, row_of(CLR_IDENTITY), buffer_data(&payload), payload.size);
    hold_runtime_version(feed, time_ns, identity->runtime_version ?: "");
}

void eventpipe_feed_list(struct eventpipe_feed *feed, uint64_t time_ns, const struct nettrace_event *event)
{
    uint32_t note = event->provider == PROVIDER_RUNDOWN ? look_up(feed, event) : SKIPPED;
    if (note != SKIPPED)
        hold_own(feed, time_ns, note - FIRST_ROW_NOTE, event->payload.data, event->payload.size);
}
