#include "capture/capture.h"

#include "common/clock.h"
#include "config/profile.h"
#include "eventpipe/diagnostics.h"
#include "proc/proc.h"

#include <dirent.h>
#include <poll.h>

/* A process cannot exit while its stream is neither read nor closed, so there is a deadline for the end too. */
#define END_PATIENCE (3 * SECOND)
#define RUNDOWN_PATIENCE (30 * SECOND)
#define CPU_READING_INTERVAL (250 * MILLISECOND) /* a thread takes its CPU time with it when it ends */
#define MAX_THREADS 65536
#define BUFFER_MB 16

enum ending { AT_DEADLINE, AT_SIZE_LIMIT, AT_END_OF_STREAM, CANCELLED, MALFORMED };

/* By the id that the process itself knows each thread by. */
static void read_cpu_ns(uint32_t host_pid, struct id_map *times)
{
    DIR *folder = opendir(proc_path(host_pid, "task").text);
    for (const struct dirent *entry; folder && (entry = readdir(folder));) {
        char text[96];
        uint64_t tid, *time = NULL;
        if (text_to_number(entry->d_name, &tid) && proc_read((uint32_t)tid, "schedstat", text, sizeof text))
            time = id_map_add(times, proc_inner_pid((uint32_t)tid, &(bool){ false }), MAX_THREADS);
        if (time)
            *time = strtoull(text, NULL, 10);
    }
    if (folder)
        closedir(folder);
}

static enum ending read_until(struct nettrace *reader, int stream, int cancel_fd, uint64_t deadline_ns,
                              uint64_t max_bytes, struct error *error)
{
    uint8_t bytes[64 * KIB];
    while (reader->offset < max_bytes) {
        struct pollfd watched[] = { { stream, POLLIN, 0 }, { cancel_fd, POLLIN, 0 } };
        uint64_t left_ns = minus_or_zero(deadline_ns, monotonic_ns());
        struct timespec timeout = to_timespec(left_ns);
        if (!left_ns || ppoll(watched, COUNT_OF(watched), &timeout, NULL) == 0)
            return AT_DEADLINE;
        if (watched[1].revents)
            return CANCELLED;
        ssize_t size = read(stream, bytes, sizeof bytes);
        if (size > 0 && !nettrace_feed(reader, bytes, (size_t)size, error))
            return MALFORMED;
        if (size <= 0 || reader->has_ended)
            return AT_END_OF_STREAM;
    }
    return AT_SIZE_LIMIT;
}

/* Also fills in the CPU time that each thread has used meanwhile, unless `spent` is NULL. */
static enum ending read_for_order(struct nettrace *reader, int stream, int cancel_fd, const struct capture_order *order,
                                  uint32_t host_pid, struct id_map *spent, struct error *error)
{
    uint64_t end_ns = monotonic_ns() + order->duration_ns;
    if (!spent)
        return read_until(reader, stream, cancel_fd, end_ns, order->max_bytes, error);

    CLEANUP(id_map_clear) struct id_map before = { 0 };
    enum ending ending;
    read_cpu_ns(host_pid, &before);
    do {
        ending = read_until(reader, stream, cancel_fd, MIN(end_ns, monotonic_ns() + CPU_READING_INTERVAL),
                            order->max_bytes, error);
        read_cpu_ns(host_pid, spent);
    } while (ending == AT_DEADLINE && monotonic_ns() < end_ns);
    for (size_t i = 0; i < spent->capacity; i++) {
        const uint64_t *earlier = id_map_find(&before, spent->slots[i].id);
        spent->slots[i].value = minus_or_zero(spent->slots[i].value, earlier ? *earlier : 0);
    }
    return ending;
}

bool capture_run(struct capture *capture, uint32_t host_pid, const struct capture_order *order, int cancel_fd,
                 struct error *error)
{
    static const char *const reasons[] = { [AT_SIZE_LIMIT] = "It ended early, at the limit max_size.",
                                           [AT_END_OF_STREAM] = "It ended early, because the process did.",
                                           [CANCELLED] = "It ended early, because clrwatch is stopping." };
    *capture = (struct capture){ .samples = { .kind = order->kind, .compilations = order->compilations } };
    bool takes_samples = order->kind == STACKS_CPU;
    const struct eventpipe_provider providers[] = {
        { .name = RUNTIME_PROVIDER,
          .keywords = stack_kind_keywords[order->kind] | KEYWORD_GC,
          .level = EVENTPIPE_VERBOSE },
        { .name = SAMPLE_PROVIDER, .level = EVENTPIPE_VERBOSE },
    };
    struct eventpipe_request request = { .providers = providers,
                                         .provider_count = 1 + takes_samples,
                                         .buffer_mb = BUFFER_MB };
    if (order->wants_rundown) {
        request.buffer_mb = RUNDOWN_BUFFER_MB;
        request.rundown_keywords = RUNDOWN_METHODS | (order->wants_il_maps ? RUNDOWN_IL_MAPS : 0);
    }
    CLEANUP(eventpipe_close) struct eventpipe_session session = { 0 };
    if (!eventpipe_start(&session, host_pid, &request, error))
        return false;
    int stream = session.stream;

    CLEANUP(nettrace_clear) struct nettrace reader = { .on_event = samples_add, .context = &capture->samples };
    CLEANUP(id_map_clear) struct id_map spent = { 0 };
    capture->started_ns = monotonic_ns();
    enum ending first =
        read_for_order(&reader, stream, cancel_fd, order, host_pid, takes_samples ? &spent : NULL, error);
    capture->ended_ns = monotonic_ns();

    eventpipe_stop(&session);
    uint64_t patience_ns = order->wants_rundown && first != CANCELLED ? RUNDOWN_PATIENCE : END_PATIENCE;
    bool is_malformed = first == MALFORMED || read_until(&reader, stream, first == CANCELLED ? -1 : cancel_fd,
                                                         monotonic_ns() + patience_ns, UINT64_MAX, error) == MALFORMED;
    if (is_malformed)
        return false;

    capture->cut_short = reasons[first] ?: reader.has_ended ? NULL : "The process did not finish its stream.";
    capture->events_lost = reader.events_lost + capture->samples.events_left_out;
    if (takes_samples)
        samples_weigh_by_cpu(&capture->samples, &spent, capture->ended_ns - capture->started_ns);
    return true;
}

void capture_clear(struct capture *capture)
{
    samples_clear(&capture->samples);
}
