#include "store/checkpoint_writer.h"

#include "common/log.h"
#include "common/thread.h"

#define REST_PER_WORK 200 /* so that checkpoints never take more than half a percent of a core */
#define URGENT_REST_PER_WORK 10

struct checkpoint_writer {
    struct ev_loop *loop;
    char *folder;
    uint64_t interval_ns;
    struct stats *stats;
    struct ingest *ingest;
    const struct alert_list *list;
    struct notifiers *notifiers;
    struct checkpoint_writer_status status;

    ev_timer due;
    ev_async finished;
    bool is_writing, is_urgent;
    uint64_t rested_from_ns;

    /* The thread's, while it runs. */
    pthread_t thread;
    struct alerts alerts;
    struct unsent unsent;
    bool is_written;
    struct error problem;
    uint64_t cpu_ns;
};

static void *write_one(void *argument)
{
    struct checkpoint_writer *writer = argument;
    writer->is_written = checkpoint_write(writer->folder, writer->stats, writer->ingest, &writer->alerts,
                                          &writer->unsent, &writer->problem);
    writer->cpu_ns = clock_ns(CLOCK_THREAD_CPUTIME_ID);
    ev_async_send(writer->loop, &writer->finished);
    return NULL;
}

static void begin(struct checkpoint_writer *writer)
{
    CLEANUP(alerts_clear) struct alerts all = alert_list_all(writer->list);
    writer->alerts = alerts_copy(&all);
    writer->unsent = notifiers_begin_checkpoint(writer->notifiers);
    writer->is_writing = true;
    writer->status.writing_since_ns = monotonic_ns();
    writer->is_urgent = false;
    writer->thread = thread_start("checkpoint", write_one, writer);
}

static void finish(struct checkpoint_writer *writer)
{
    struct checkpoint_writer_status *status = &writer->status;
    pthread_join(writer->thread, NULL);
    alerts_clear(&writer->alerts);
    unsent_clear(&writer->unsent);
    writer->is_writing = false;
    status->writing_since_ns = 0;
    writer->rested_from_ns = monotonic_ns();
    if (writer->is_written) {
        status->written++;
        status->written_unix_ns = clock_ns(CLOCK_REALTIME);
        status->problem = (struct error){ "" };
    } else {
        if (!text_equal(writer->problem.text, status->problem.text))
            log_error("%s; a restart would go on from an older checkpoint", writer->problem.text);
        status->failed++;
        status->problem = writer->problem;
    }
    notifiers_end_checkpoint(writer->notifiers);
}

static void schedule(struct checkpoint_writer *writer)
{
    uint64_t rest_ns = writer->is_urgent ? URGENT_REST_PER_WORK * writer->cpu_ns
                                         : MAX(writer->interval_ns, REST_PER_WORK * writer->cpu_ns);
    ev_timer_stop(writer->loop, &writer->due);
    ev_timer_set(&writer->due, to_seconds(minus_or_zero(writer->rested_from_ns + rest_ns, monotonic_ns())), 0);
    ev_timer_start(writer->loop, &writer->due);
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

void checkpoint_writer_write_soon(struct checkpoint_writer *writer)
{
    writer->is_urgent = true;
    if (!writer->is_writing)
        schedule(writer);
}

const struct checkpoint_writer_status *checkpoint_writer_status(const struct checkpoint_writer *writer)
{
    return &writer->status;
}

struct checkpoint_writer *checkpoint_writer_start(struct ev_loop *loop, const struct settings *settings,
                                                  struct stats *stats, struct ingest *ingest,
                                                  const struct alert_list *list, struct notifiers *notifiers)
{
    struct checkpoint_writer *writer = must_zalloc(sizeof *writer);
    *writer =
        (struct checkpoint_writer){ .loop = loop,
                                    .folder = must_strdup(settings->state_folder), /* a reload rewrites the settings */
                                    .interval_ns = settings->checkpoint_interval_ns,
                                    .stats = stats,
                                    .ingest = ingest,
                                    .list = list,
                                    .notifiers = notifiers,
                                    .rested_from_ns = monotonic_ns() };
    ev_init(&writer->due, on_due);
    ev_async_init(&writer->finished, on_finished);
    writer->due.data = writer->finished.data = writer;
    ev_async_start(loop, &writer->finished);
    schedule(writer);
    return writer;
}

void checkpoint_writer_stop(struct checkpoint_writer *writer)
{
    if (writer->is_writing)
        finish(writer);
    begin(writer);
    finish(writer);
    ev_timer_stop(writer->loop, &writer->due);
    ev_async_stop(writer->loop, &writer->finished);
    free(writer->folder);
    free(writer);
}
