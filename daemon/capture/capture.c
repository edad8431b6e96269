#include "capture/capture.h"

#include "capture/lock_waits.h"
#include "capture/thread_time.h"
#include "common/clock.h"
#include "config/profile.h"
#include "eventpipe/diagnostics.h"

#include <poll.h>

/* A process cannot exit while its stream is neither read nor closed, so there is a deadline for the end too. */
#define END_PATIENCE (3 * SECOND)
#define RUNDOWN_PATIENCE (30 * SECOND)
#define FIRST_SAMPLE_STEP (10 * MILLISECOND)
#define BUFFER_MB 16

enum ending { AT_DEADLINE, AT_SIZE_LIMIT, AT_END_OF_STREAM, CANCELLED, MALFORMED };

/* A session and its reader. */
struct stream {
    struct eventpipe_session session;
    struct nettrace reader;
    int cancel_fd;
    struct error *error;
};

/* Where the events go. */
struct collector {
    struct samples *samples;
    struct thread_clocks *clocks; /* owned; NULL unless the kind needs them */
    struct thread_time time;
    struct lock_waits waits;
};

static void collect(void *context, const struct nettrace_event *event)
{
    struct collector *collector = context;
    enum stack_kind kind = collector->samples->kind;
    samples_add(collector->samples, event);
    if (kind == STACKS_CPU || kind == STACKS_WALL)
        thread_time_add(&collector->time, event);
    else if (kind == STACKS_CONTENTION)
        lock_waits_add(&collector->waits, event);
}

static void collector_clear(struct collector *collector)
{
    thread_time_clear(&collector->time);
    lock_waits_clear(&collector->waits);
    thread_clocks_free_at(&collector->clocks);
}

static bool stream_open(struct stream *stream, uint32_t host_pid, const struct capture_order *order)
{
    const struct eventpipe_provider providers[] = {
        { .name = RUNTIME_PROVIDER,
          .keywords = stack_kind_keywords[order->kind] | KEYWORD_GC,
          .level = EVENTPIPE_VERBOSE },
        { .name = SAMPLE_PROVIDER, .level = EVENTPIPE_VERBOSE },
    };
    bool takes_samples = order->kind == STACKS_CPU || order->kind == STACKS_WALL;
    struct eventpipe_request request = { .providers = providers,
                                         .provider_count = 1 + takes_samples,
                                         .buffer_mb = BUFFER_MB };
    if (order->rundown == RUNDOWN_ALWAYS) {
        request.buffer_mb = RUNDOWN_BUFFER_MB;
        request.rundown_keywords = RUNDOWN_METHODS | (order->wants_il_maps ? RUNDOWN_IL_MAPS : 0);
    }
    return eventpipe_start(&stream->session, host_pid, &request, stream->error);
}

static void stream_close(struct stream *stream)
{
    eventpipe_close(&stream->session);
    nettrace_clear(&stream->reader);
}

static enum ending read_until(struct stream *stream, uint64_t deadline_ns, uint64_t max_bytes)
{
    uint8_t bytes[64 * KIB];
    while (stream->reader.offset < max_bytes) {
        struct pollfd watched[] = { { stream->session.stream, POLLIN, 0 }, { stream->cancel_fd, POLLIN, 0 } };
        uint64_t left_ns = minus_or_zero(deadline_ns, monotonic_ns());
        struct timespec timeout = to_timespec(left_ns);
        if (!left_ns || ppoll(watched, COUNT_OF(watched), &timeout, NULL) <= 0)
            return AT_DEADLINE;
        if (watched[1].revents)
            return CANCELLED;
        ssize_t size = read(stream->session.stream, bytes, sizeof bytes);
        if (size > 0 && !nettrace_feed(&stream->reader, bytes, (size_t)size, stream->error))
            return MALFORMED;
        if (size <= 0 || stream->reader.has_ended)
            return AT_END_OF_STREAM;
    }
    return AT_SIZE_LIMIT;
}

/* Stops the session, and reads the rest. False if the stream is malformed. */
static bool read_to_end(struct stream *stream, enum ending so_far, uint64_t patience_ns)
{
    eventpipe_stop(&stream->session);
    if (so_far == CANCELLED) {
        stream->cancel_fd = -1;
        patience_ns = END_PATIENCE;
    }
    return so_far != MALFORMED && read_until(stream, monotonic_ns() + patience_ns, UINT64_MAX) != MALFORMED;
}

static enum ending read_and_follow_clocks(struct stream *stream, struct thread_clocks *clocks, uint64_t end_ns,
                                          uint64_t max_bytes)
{
    enum ending ending;
    do {
        uint64_t due_ns = thread_clocks_follow(clocks);
        ending = read_until(stream, MIN(end_ns, due_ns), max_bytes);
    } while (ending == AT_DEADLINE && monotonic_ns() < end_ns);
    return ending;
}

/* In a session of its own, since the sampler would disturb the locks if it ran for the whole capture. */
static bool sample_once(const struct stream *beside, uint32_t host_pid, const struct lock_waits *waits,
                        uint64_t max_bytes)
{
    CLEANUP(stream_close)
    struct stream stream = { .reader = { .on_event = collect, .context = beside->reader.context },
                             .cancel_fd = beside->cancel_fd,
                             .error = beside->error };
    if (!stream_open(&stream, host_pid, &(struct capture_order){ .kind = STACKS_WALL }))
        return false;
    enum ending ending = AT_DEADLINE;
    for (uint64_t end_ns = monotonic_ns() + END_PATIENCE;
         ending == AT_DEADLINE && !waits->count && monotonic_ns() < end_ns;)
        ending = read_until(&stream, monotonic_ns() + FIRST_SAMPLE_STEP, max_bytes);
    return read_to_end(&stream, ending, END_PATIENCE);
}

static void weigh(struct capture *capture, struct collector *collector)
{
    if (capture->samples.kind == STACKS_CONTENTION) {
        lock_waits_finish(&collector->waits, collector->clocks);
        return;
    }
    if (capture->samples.table && !collector->time.has_joined)
        capture->caveat = "No sample could be matched with its thread's CPU clock, so waits may count as work.";
    thread_time_weigh_by_cpu(&collector->time);
}

bool capture_run(struct capture *capture, uint32_t host_pid, const struct capture_order *order, int cancel_fd,
                 struct error *error)
{
    static const char *const reasons[] = { [AT_SIZE_LIMIT] = "It ended early, at the limit max_size.",
                                           [AT_END_OF_STREAM] = "It ended early, because the process did.",
                                           [CANCELLED] = "It ended early, because clrwatch is stopping." };
    *capture = (struct capture){ .samples = { .kind = order->kind, .compilations = order->compilations } };
    struct samples *samples = &capture->samples;
    CLEANUP(collector_clear)
    struct collector collector = { .samples = samples, .time.samples = samples, .waits.samples = samples };
    CLEANUP(stream_close)
    struct stream stream = { .reader = { .on_event = collect, .context = &collector },
                             .cancel_fd = cancel_fd,
                             .error = error };
    if (!stream_open(&stream, host_pid, order))
        return false;
    capture->started_ns = monotonic_ns();
    if (order->kind == STACKS_CONTENTION && !sample_once(&stream, host_pid, &collector.waits, order->max_bytes))
        return false;

    capture->started_ns = collector.waits.from_ns = monotonic_ns();
    if (order->kind == STACKS_CPU || order->kind == STACKS_CONTENTION)
        collector.time.clocks = collector.clocks = thread_clocks_new(host_pid);
    uint64_t end_ns = capture->started_ns + order->duration_ns;
    enum ending ending = order->kind == STACKS_CPU
                             ? read_and_follow_clocks(&stream, collector.clocks, end_ns, order->max_bytes)
                             : read_until(&stream, end_ns, order->max_bytes);
    if (collector.clocks)
        thread_clocks_read_all(collector.clocks);
    capture->ended_ns = collector.waits.to_ns = monotonic_ns();
    if (!read_to_end(&stream, ending, order->rundown == RUNDOWN_ALWAYS ? RUNDOWN_PATIENCE : END_PATIENCE))
        return false;

    capture->cut_short = reasons[ending] ?: stream.reader.has_ended ? NULL : "The process did not finish its stream.";
    if (collector.clocks)
        weigh(capture, &collector);
    capture->events_lost = stream.reader.events_lost + samples->events_left_out;
    return true;
}

void capture_clear(struct capture *capture)
{
    samples_clear(&capture->samples);
}
