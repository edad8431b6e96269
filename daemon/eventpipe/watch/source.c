#include "eventpipe/watch/source.h"

#include "common/clock.h"
#include "common/hash.h"
#include "common/inbox.h"
#include "eventpipe/watch/stream.h"

#define TICK_S 0.25

struct entry {
    struct watch_stream *stream; /* owned */
    struct entry *prev, *next;
};

struct watch_source {
    struct reader *reader;
    struct inbox arrivals;
    ev_async has_arrivals;
    ev_timer tick; /* runs only while there are streams */
    struct entry *entries;
};

static void on_tick(struct ev_loop *loop, ev_timer *watcher, int events)
{
    (void)events;
    struct watch_source *source = watcher->data;
    struct entry *entry, *next;
    DL_FOREACH_SAFE(source->entries, entry, next) {
        if (watch_stream_tick(entry->stream))
            continue;
        watch_stream_close(entry->stream);
        DL_DELETE(source->entries, entry);
        free(entry);
    }
    pipeline_flush(reader_ingest(source->reader)->pipeline);
    if (!source->entries)
        ev_timer_stop(loop, watcher);
}

static void on_arrivals(struct ev_loop *loop, ev_async *watcher, int events)
{
    (void)events;
    struct watch_source *source = watcher->data;
    for (struct attachment *attachment; (attachment = inbox_take(&source->arrivals));) {
        struct entry *entry = must_zalloc(sizeof *entry);
        entry->stream = watch_stream_open(source->reader, attachment);
        DL_APPEND(source->entries, entry);
    }
    pipeline_flush(reader_ingest(source->reader)->pipeline);
    if (!ev_is_active(&source->tick))
        ev_timer_again(loop, &source->tick);
}

/* One process's session says nothing of the daemon's readiness. The watchlist tells the state of each. */
static void describe(const void *source, struct ingest_status *status)
{
    (void)source, (void)status;
}

static void close_source(void *state)
{
    struct watch_source *source = state;
    ev_async_stop(reader_loop(source->reader), &source->has_arrivals);
    ev_timer_stop(reader_loop(source->reader), &source->tick);
    while (inbox_take(&source->arrivals))
        continue;
    struct entry *entry, *next;
    DL_FOREACH_SAFE(source->entries, entry, next) {
        watch_stream_close(entry->stream);
        free(entry);
    }
    pipeline_flush(reader_ingest(source->reader)->pipeline);
    free(source);
}

struct watch_source *watch_source_open(struct reader *reader)
{
    static const struct source_ops ops = { .describe = describe, .close = close_source };
    struct watch_source *source = must_zalloc(sizeof *source);
    *source = (struct watch_source){ .reader = reader, .arrivals = INBOX_EMPTY };
    ev_async_init(&source->has_arrivals, on_arrivals);
    ev_timer_init(&source->tick, on_tick, 0, TICK_S);
    source->has_arrivals.data = source->tick.data = source;
    ev_async_start(reader_loop(reader), &source->has_arrivals);
    reader_add(reader, &ops, source);
    return source;
}

void watch_source_add(struct watch_source *source, struct attachment *attachment)
{
    inbox_put(&source->arrivals, attachment, SIZE_MAX); /* the watchlist has the ceiling */
    ev_async_send(reader_loop(source->reader), &source->has_arrivals);
}
