#include "store/checkpoint_writer.h"

#include "common/log.h"
#include "common/thread.h"

#define REST_PER_WORK 200 /* so that checkpoints never take more than half a percent of a core */
#define URGENT_REST_PER_WORK 10

struct scribe {
    struct ev_loop *loop;
    char *folder;
    uint64_t interval_ns;
    struct stats *stats;
    struct ingest *ingest;
    const struct alert_book *book;
    struct notifiers *notifiers;
    struct scribe_status status;

    ev_timer due;
    ev_async finished;
    bool is_writing, is_urgent;
    uint64_t rested_from_ns;

    /* The thread's, while it runs. */
    pthread_t thread;
    json_t *alerts, *unsent;
    bool is_written;
    struct error problem;
    uint64_t cpu_ns;
};

static json_t *copy_alerts(const struct alert_book *book)
{
    json_t *alerts = json_deep_copy(book->resolved), *alert;
    const char *subject;
    json_object_foreach(book->current, subject, alert)
        json_array_append_new(alerts, json_deep_copy(alert));
    return alerts;
}

static void *write_one(void *argument)
{
    struct scribe *scribe = argument;
    scribe->is_written = checkpoint_write(scribe->folder, scribe->stats, scribe->ingest, scribe->alerts, scribe->unsent,
                                          &scribe->problem);
    scribe->cpu_ns = clock_ns(CLOCK_THREAD_CPUTIME_ID);
    ev_async_send(scribe->loop, &scribe->finished);
    return NULL;
}

static void begin(struct scribe *scribe)
{
    scribe->alerts = copy_alerts(scribe->book);
    scribe->unsent = notifiers_begin_checkpoint(scribe->notifiers);
    scribe->is_writing = true;
    scribe->status.writing_since_ns = monotonic_ns();
    scribe->is_urgent = false;
    scribe->thread = thread_start("scribe", write_one, scribe);
}

static void finish(struct scribe *scribe)
{
    struct scribe_status *status = &scribe->status;
    pthread_join(scribe->thread, NULL);
    json_decref(scribe->alerts);
    json_decref(scribe->unsent);
    scribe->is_writing = false;
    status->writing_since_ns = 0;
    scribe->rested_from_ns = monotonic_ns();
    if (!scribe->is_written && !text_equal(scribe->problem.text, status->problem.text))
        log_error("%s; a restart would go on from an older checkpoint", scribe->problem.text);
    status->problem = scribe->is_written ? (struct error){ "" } : scribe->problem;
    status->written_unix_ns = scribe->is_written ? clock_ns(CLOCK_REALTIME) : status->written_unix_ns;
    *(scribe->is_written ? &status->written : &status->failed) += 1;
    notifiers_end_checkpoint(scribe->notifiers);
}

static void schedule(struct scribe *scribe)
{
    uint64_t rest_ns = scribe->is_urgent ? URGENT_REST_PER_WORK * scribe->cpu_ns
                                         : MAX(scribe->interval_ns, REST_PER_WORK * scribe->cpu_ns);
    ev_timer_stop(scribe->loop, &scribe->due);
    ev_timer_set(&scribe->due, to_seconds(minus_or_zero(scribe->rested_from_ns + rest_ns, monotonic_ns())), 0);
    ev_timer_start(scribe->loop, &scribe->due);
}

static void on_due(struct ev_loop *loop, ev_timer *watcher, int events)
{
    (void)loop, (void)events;
    begin(watcher->data);
}

static void on_finished(struct ev_loop *loop, ev_async *watcher, int events)
{
    (void)loop, (void)events;
    finish(watcher->data);
    schedule(watcher->data);
}

void scribe_write_soon(struct scribe *scribe)
{
    scribe->is_urgent = true;
    if (!scribe->is_writing)
        schedule(scribe);
}

const struct scribe_status *scribe_status(const struct scribe *scribe)
{
    return &scribe->status;
}

struct scribe *scribe_start(struct ev_loop *loop, const struct settings *settings, struct stats *stats,
                            struct ingest *ingest, const struct alert_book *book, struct notifiers *notifiers)
{
    struct scribe *scribe = must_zalloc(sizeof *scribe);
    *scribe = (struct scribe){ .loop = loop,
                               .folder = must_strdup(settings->state_folder), /* a reload rewrites the settings */
                               .interval_ns = settings->checkpoint_interval_ns,
                               .stats = stats,
                               .ingest = ingest,
                               .book = book,
                               .notifiers = notifiers,
                               .rested_from_ns = monotonic_ns() };
    ev_init(&scribe->due, on_due);
    ev_async_init(&scribe->finished, on_finished);
    scribe->due.data = scribe->finished.data = scribe;
    ev_async_start(loop, &scribe->finished);
    schedule(scribe);
    return scribe;
}

void scribe_stop(struct scribe *scribe)
{
    if (scribe->is_writing)
        finish(scribe);
    ingest_mark_position(scribe->ingest);
    begin(scribe);
    finish(scribe);
    ev_timer_stop(scribe->loop, &scribe->due);
    ev_async_stop(scribe->loop, &scribe->finished);
    free(scribe->folder);
    free(scribe);
}
