#include "tracker/workers.h"

#include "common/doorbell.h"
#include "tracker/tracker.h"

#include <semaphore.h>
#include <sys/epoll.h>

#define LEAST_DETAIL (12 * MIB)
#define MOST_DETAIL (48 * MIB)
#define SHORTEST_PUBLISH_INTERVAL (50 * MILLISECOND)
#define LONGEST_PUBLISH_INTERVAL (250 * MILLISECOND)

struct stats {
    struct tracker_limits rules;
    struct tracker **trackers; /* owned; one for each worker */
    unsigned worker_count;
    struct pipeline *pipeline;
};

RARE static void consume_other(struct tracker *tracker, const struct record *record)
{
    switch ((enum record_kind)record->kind) {
    case RECORD_EVENT:
        break;
    case RECORD_UNUSABLE_EVENT:
        tracker_add_unusable_event(tracker, (const struct event_record *)record);
        break;
    case RECORD_TRACE_OPENED:
        tracker_open_trace(tracker, (const struct trace_record *)record);
        break;
    case RECORD_CLASS:
        tracker_add_class(tracker_trace(tracker, record->trace_id), (const struct class_record *)record);
        break;
    case RECORD_WATERMARK:
        tracker_advance(tracker, tracker_trace(tracker, record->trace_id), record->time_ns);
        break;
    case RECORD_LOSS:
        tracker_note_loss(tracker_trace(tracker, record->trace_id), (const struct loss_record *)record);
        break;
    case RECORD_TRACE_CLOSED:
        tracker_close_trace(tracker, tracker_trace(tracker, record->trace_id), (const struct closing_record *)record);
        break;
    case RECORD_SYNC:
        tracker_publish(tracker);
        break;
    }
}

static void consume(void *state, const struct record *record)
{
    struct tracker *tracker = state;
    tracker->has_news = true;
    if (record->kind == RECORD_EVENT)
        tracker_add_event(tracker, (const struct event_record *)record);
    else
        consume_other(tracker, record);
}

static uint64_t rest(void *state)
{
    struct tracker *tracker = state;
    tracker_answer_questions(tracker);
    journal_pool_trim(&tracker->context.pool);
    uint64_t sleep_ns = tracker_advance_unwatched_hosts(tracker) ? SECOND : WAIT_FOREVER;
    if (!tracker->has_news)
        return sleep_ns;
    /* A snapshot costs a few microseconds for each process that has changed. */
    uint64_t interval_ns =
        MIN(MAX(tracker->process_count * MILLISECOND, SHORTEST_PUBLISH_INTERVAL), LONGEST_PUBLISH_INTERVAL);
    uint64_t due_in_ns = minus_or_zero(tracker->published_ns + interval_ns, monotonic_ns());
    if (due_in_ns)
        return due_in_ns;
    tracker_publish(tracker);
    return sleep_ns;
}

static void restore(struct stats *stats, struct saved_stats *saved)
{
    for (unsigned worker = 0; worker < stats->worker_count; worker++)
        for (size_t i = 0; i < saved->trace_count; i++)
            trace_positions_put(&stats->trackers[worker]->closed, saved->traces[i].uuid, saved->traces[i].time_ns);
    stats->rules.resumed = saved->traces;
    stats->rules.resumed_count = saved->trace_count;
    saved->traces = NULL;
    for (size_t i = 0; i < saved->process_count; i++) {
        const struct identity *identity = &saved->processes[i]->summary.identity;
        tracker_restore(stats->trackers[pipeline_worker_for(stats->worker_count, identity->pid_ns, identity->pid)],
                        saved, saved->processes[i]);
    }
}

struct stats *stats_new(const struct settings *settings, const struct observer *observer, struct saved_stats *saved)
{
    static const struct stage stage = { clr_knows, consume, rest };
    struct stats *stats = must_zalloc(sizeof *stats);
    stats->rules.keep_exited_ns = settings->keep_exited_ns;
    stats->rules.max_processes = settings->max_processes;
    stats->rules.max_exited = settings->max_exited;
    stats->rules.max_exited_per_worker = howmany(settings->max_exited, settings->workers);
    stats->worker_count = (unsigned)settings->workers;
    stats->rules.least_detail_bytes = settings->detail_bytes ?: LEAST_DETAIL;
    stats->rules.detail_budget.ceiling = settings->detail_bytes ?: MOST_DETAIL;
    stats->rules.detail_budget.limit = stats->rules.least_detail_bytes;
    stats->rules.detail_budget.pool_count = stats->worker_count;
    stats->trackers = must_zalloc(stats->worker_count * sizeof *stats->trackers);
    for (unsigned i = 0; i < stats->worker_count; i++) {
        struct tracker *tracker = stats->trackers[i] = must_zalloc(sizeof *tracker);
        *tracker = (struct tracker){
            .rules = &stats->rules,
            .index = i,
            .context = { .pool.budget = &stats->rules.detail_budget,
                         .observer = observer,
                         .keeps_exception_messages = settings->keeps_exception_messages },
            .exits_fd = epoll_create1(EPOLL_CLOEXEC),
            .snapshot = SHELF_EMPTY,
            .questions = INBOX_EMPTY,
        };
    }
    if (saved)
        restore(stats, saved);
    for (unsigned i = 0; i < stats->worker_count; i++)
        tracker_publish(stats->trackers[i]);
    stats->pipeline = pipeline_new(&stage, (void *const *)stats->trackers, stats->worker_count);
    return stats;
}

void stats_free(struct stats *stats)
{
    pipeline_free(stats->pipeline);
    for (unsigned i = 0; i < stats->worker_count; i++) {
        struct tracker *tracker = stats->trackers[i];
        tracker_answer_questions(tracker);
        tracker_clear(tracker);
        shelf_put(&tracker->snapshot, NULL);
        close_at(&tracker->exits_fd);
        free(tracker);
    }
    free(stats->rules.resumed);
    free(stats->trackers);
    free(stats);
}

struct pipeline *stats_pipeline(const struct stats *stats)
{
    return stats->pipeline;
}

static void post_answer(struct question *question)
{
    sem_post(question->context);
}

const struct detail *stats_ask_and_wait(struct stats *stats, const struct process_view *view,
                                        const struct rundown *rundown)
{
    sem_t answered;
    sem_init(&answered, 0, 0);
    struct question question = { .answered = post_answer, .context = &answered, .rundown = rundown };
    FORMAT(question.process_id, "%s", view->summary->identity.id);
    /* Each thread waits for its answer, which is limit enough. */
    inbox_put(&stats->trackers[view->worker]->questions, &question, SIZE_MAX);
    pipeline_wake(stats->pipeline, view->worker);
    while (sem_wait(&answered) < 0)
        continue;
    sem_destroy(&answered);
    return question.detail;
}

uint64_t stats_generation(struct stats *stats)
{
    uint64_t sum = 0;
    for (unsigned i = 0; i < stats->worker_count; i++) {
        AUTO_UNREF const struct snapshot *snapshot = shelf_get(&stats->trackers[i]->snapshot);
        sum += snapshot->generation;
    }
    return sum;
}

struct detail_memory stats_detail_memory(struct stats *stats)
{
    struct journal_budget *budget = &stats->rules.detail_budget;
    return (struct detail_memory){ atomic_load_explicit(&budget->used, memory_order_relaxed), budget->limit };
}

static int by_first_sight(const void *a, const void *b)
{
    const struct identity *x = &(*(const struct process_view *const *)a)->summary->identity;
    const struct identity *y = &(*(const struct process_view *const *)b)->summary->identity;
    uint64_t x_ns = x->first_seen_ns + x->clock_offset_ns, y_ns = y->first_seen_ns + y->clock_offset_ns;
    return x_ns != y_ns ? (x_ns > y_ns) - (x_ns < y_ns) : strcmp(x->id, y->id);
}

struct roster stats_roster(struct stats *stats)
{
    struct roster roster = { .snapshots = must_zalloc(stats->worker_count * sizeof *roster.snapshots) };
    while (roster.snapshot_count < stats->worker_count) {
        const struct snapshot *snapshot = shelf_get(&stats->trackers[roster.snapshot_count]->snapshot);
        roster.snapshots[roster.snapshot_count++] = snapshot;
        for (size_t i = 0; i < snapshot->count; i++)
            APPEND(roster.views, roster.count, &snapshot->views[i]);
#define X(name, help) roster.counters.name += snapshot->counters.name;
        TRACKER_COUNTERS(X)
#undef X
    }
    if (roster.count)
        qsort(roster.views, roster.count, sizeof *roster.views, by_first_sight);
    return roster;
}

const struct process_view *roster_find(const struct roster *roster, const char *id)
{
    for (size_t i = 0; i < roster->count; i++)
        if (text_equal(roster->views[i]->summary->identity.id, id))
            return roster->views[i];
    return NULL;
}

void roster_clear(struct roster *roster)
{
    for (unsigned i = 0; i < roster->snapshot_count; i++)
        shared_unref(roster->snapshots[i]);
    free(roster->snapshots);
    free(roster->views);
}
