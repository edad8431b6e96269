#include "tracker/traces.h"

#include "common/clock.h"
#include "common/text.h"
#include "common/wall_clock.h"

#define TIME_TO_RECONNECT (5 * SECOND)

struct traces {
    struct host *hosts;
    struct trace *open;             /* by id */
    struct trace_positions closed;  /* the traces that have closed, or have not come back since the restart */
    struct trace_position *resumed; /* owned; as the checkpoint had them */
    size_t resumed_count;
};

struct traces *traces_new(void)
{
    return must_zalloc(sizeof(struct traces));
}

static void free_trace(struct trace *trace)
{
    for (size_t i = 0; i < trace->binding_limit; i++)
        free(trace->bindings[i]);
    free(trace->bindings);
    free(trace);
}

void traces_free(struct traces *traces)
{
    HASH_RELEASE_ALL(traces->open, free_trace);
    HASH_RELEASE_ALL(traces->hosts, free);
    free(traces->closed.all);
    free(traces->resumed);
    free(traces);
}

static struct host *find_or_add_host(struct traces *traces, const char *name, const char *boot_id, bool is_live,
                                     bool is_local)
{
    struct host *host, wanted = { .is_live = is_live, .is_local = is_local };
    FORMAT(wanted.key.name, "%s", name);
    FORMAT(wanted.key.boot_id, "%s", boot_id);
    HASH_FIND(hh, traces->hosts, &wanted.key, sizeof wanted.key, host);
    if (!host) {
        host = memcpy(must_zalloc(sizeof wanted), &wanted, sizeof wanted);
        HASH_ADD(hh, traces->hosts, key, sizeof host->key, host);
    }
    return host;
}

static uint64_t resumed_at_ns(const struct traces *traces, const char *uuid)
{
    for (size_t i = 0; i < traces->resumed_count; i++)
        if (text_equal(traces->resumed[i].uuid, uuid))
            return traces->resumed[i].time_ns;
    return 0;
}

struct trace *traces_open(struct traces *traces, const struct trace_record *record)
{
    struct trace *trace = must_zalloc(sizeof *trace);
    trace->id = record->head.trace_id;
    trace->uid = record->uid;
    trace->clock_offset_ns = record->clock_offset_ns;
    trace->host = find_or_add_host(traces, record->hostname, record->boot_id, record->is_live, record->is_local);
    trace->source = record->source;
    trace->is_watch = record->source == SOURCE_EVENTPIPE && record->is_live;
    trace->has_pid_namespaces = record->has_pid_namespaces;
    trace->keywords = record->keywords;
    FORMAT(trace->uuid, "%s", record->uuid);
    HASH_ADD(hh, traces->open, id, sizeof trace->id, trace);
    if (trace->is_watch) {
        if (!trace->host->now_ns && !trace->host->traces) /* LTTng may be about to come, with a backlog */
            trace->host->waits_until_ns = trace->host->waits_until_ns ?: monotonic_ns() + TIME_TO_RECONNECT;
        DL_APPEND(trace->host->watches, trace);
        return trace;
    }
    trace->counted_until_ns = resumed_at_ns(traces, record->uuid);
    uint64_t closed_at_ns = trace_positions_take(&traces->closed, record->uuid);
    trace->reached_before_ns = MAX(closed_at_ns, trace->counted_until_ns);
    DL_APPEND(trace->host->traces, trace);
    return trace;
}

struct trace *traces_find(const struct traces *traces, uint32_t id)
{
    struct trace *trace;
    HASH_FIND(hh, traces->open, &id, sizeof id, trace);
    return trace;
}

void traces_close(struct traces *traces, struct trace *trace, uint64_t whole_until_ns)
{
    if (trace->is_watch) { /* which is never read again, and so needs no position */
        DL_DELETE(trace->host->watches, trace);
    } else {
        trace_positions_put(&traces->closed, trace->uuid, MAX(whole_until_ns, trace->reached_before_ns));
        DL_DELETE(trace->host->traces, trace);
    }
    HASH_DEL(traces->open, trace);
    free_trace(trace);
}

struct host *traces_first_host(const struct traces *traces)
{
    return traces->hosts;
}

void traces_remove_host(struct traces *traces, struct host *host)
{
    HASH_DEL(traces->hosts, host);
    free(host);
}

struct trace_position *traces_positions(const struct traces *traces, size_t *ret_count)
{
    struct trace_position *positions = NULL;
    size_t count = 0;
    for (size_t i = 0; i < traces->closed.count; i++)
        APPEND(positions, count, traces->closed.all[i]);
    for (const struct host *host = traces->hosts; host; host = host_next(host))
        for (const struct trace *trace = host->traces; trace; trace = trace->next) {
            struct trace_position position = { .time_ns = MAX(trace->now_ns, trace->reached_before_ns) };
            memcpy(position.uuid, trace->uuid, sizeof position.uuid);
            APPEND(positions, count, position);
        }
    *ret_count = count;
    return positions;
}

void traces_restore_positions(struct traces *traces, const struct trace_position *positions, size_t count)
{
    for (size_t i = 0; i < count; i++) {
        trace_positions_put(&traces->closed, positions[i].uuid, positions[i].time_ns);
        APPEND(traces->resumed, traces->resumed_count, positions[i]);
    }
}

struct host *traces_restore_host(struct traces *traces, const char *name, const char *boot_id, bool is_local,
                                 uint64_t now_ns, uint64_t downtime_ns)
{
    struct host *host = find_or_add_host(traces, name, boot_id, true, is_local);
    host->now_ns = MAX(host->now_ns, now_ns);
    if (host->is_local) /* its clock is ours, which tells better than the wall clock did */
        downtime_ns = minus_or_zero(monotonic_ns(), host->now_ns);
    host->now_as_of_ns = monotonic_ns() - downtime_ns; /* may wrap, as differences from it then do */
    host->waits_until_ns = monotonic_ns() + TIME_TO_RECONNECT;
    return host;
}

bool trace_add_class(struct trace *trace, const struct class_record *record)
{
    struct clr_binding binding;
    if (!clr_bind(record->name, record->format, record->description, &binding))
        return false;
    while (trace->binding_limit <= record->class_index)
        APPEND(trace->bindings, trace->binding_limit, NULL);
    free(trace->bindings[record->class_index]);
    trace->bindings[record->class_index] = memcpy(must_zalloc(sizeof binding), &binding, sizeof binding);
    trace->enabled |= UINT64_C(1) << binding.kind;
    return true;
}

void trace_note_process(struct trace *watch, const struct event_record *record)
{
    watch->pid_ns = record->pid_ns;
    watch->pid = record->pid;
}

void trace_note_loss(struct trace *trace, const struct loss_record *record)
{
    if (record->head.time_ns == UINT64_MAX)
        trace->open_loss = *record;
}

void trace_advance(struct trace *trace, uint64_t watermark_ns)
{
    trace->now_ns = MAX(trace->now_ns, watermark_ns);
}

bool trace_follow_wall_clock(struct trace *trace)
{
    uint64_t offset_ns = wall_clock_offset_ns();
    if (!trace->host->is_local || !wall_clock_has_stepped(trace->clock_offset_ns, offset_ns))
        return false;
    trace->clock_offset_ns = offset_ns;
    return true;
}

struct host *host_next(const struct host *host)
{
    return host->hh.next;
}

void host_advance(struct host *host, uint64_t now_ns)
{
    if (now_ns <= host->now_ns)
        return;
    host->now_ns = now_ns;
    host->now_as_of_ns = host->is_live ? monotonic_ns() : 0;
}

uint64_t host_silence_ns(const struct host *host)
{
    return host->now_as_of_ns ? monotonic_ns() - host->now_as_of_ns : 0;
}
