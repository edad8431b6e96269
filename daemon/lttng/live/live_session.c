#include "lttng/live/live_session.h"

#include "common/log.h"
#include "lttng/live/live_health.h"

#include <utlist.h>

#define READ_AHEAD (2 * MIB) /* for each stream */

static void refuse(struct live_session *session, const char *why)
{
    if (session->refusal && text_equal(session->refusal, why))
        return;
    free(session->refusal);
    session->refusal = must_strdup(why);
    log_warning("session %s of %s: %s", session->about.name, session->about.hostname, why);
}

static void on_refused(void *handle, const char *why, bool has_other_viewer)
{
    struct live_session *session = handle;
    session->has_other_viewer = has_other_viewer;
    refuse(session, why);
}

static void on_attached(void *handle)
{
    struct live_session *session = handle;
    free(session->refusal);
    session->refusal = NULL;
    session->has_other_viewer = false;
    session->is_attached = session->has_news = true;
    session->watermark_moved_ns = monotonic_ns();
    log_info("attached to session %s of %s", session->about.name, session->about.hostname);
}

static bool is_dead(void *handle)
{
    return live_health_is_superseded(handle);
}

static void on_session_closed(void *handle)
{
    struct live_session *session = handle;
    if (session->is_attached && !session->is_kernel)
        log_info("no longer attached to session %s of %s", session->about.name, session->about.hostname);
    ctf_merge_run(session->feed.merge); /* its streams have all ended, so this empties them */
    feed_destroy(&session->feed);
    DL_DELETE(*session->list, session);
    free(session->refusal);
    free(session);
}

static void *on_trace_opened(void *handle, const char *path)
{
    struct live_trace *trace = must_zalloc(sizeof *trace);
    trace->session = handle;
    trace->trace = feed_add_trace(&trace->session->feed, ctf_trace_new());
    trace->opened_ns = monotonic_ns();
    FORMAT(trace->path, "%s", path);
    DL_APPEND(trace->session->traces, trace);
    return trace;
}

static bool on_metadata(void *handle, const uint8_t *bytes, size_t size)
{
    struct live_trace *trace = handle;
    struct live_session *session = trace->session;
    struct ctf_trace *ctf = trace->trace->ctf;
    ctf_trace_add_metadata(ctf, bytes, size);
    session->is_kernel = ctf->verdict == CTF_KERNEL;
    if (ctf->verdict == CTF_REFUSED)
        refuse(session, ctf->problem.text);
    if (ctf->verdict != CTF_READABLE)
        return false;

    if (*ctf->problem.text && !trace->damage_is_logged) {
        trace->damage_is_logged = true;
        session->feed.ingest->counters.damaged_places++;
        log_warning("session %s: %s/metadata: %s", session->about.name, trace->path, ctf->problem.text);
    }
    if (ctf_trace_lacks_pid(ctf)) {
        AUTO_FREE char *remedy = feed_context_remedy(session->about.name);
        refuse(session, remedy);
    }
    if (ctf->stream_id_limit) { /* so the clock and the host, which come before the streams, are known */
        feed_trace_announce(trace->trace);
        session->is_local = feed_trace_is_local(trace->trace);
        session->clock_offset_ns = ctf->clock_offset_ns;
    }
    return true;
}

static void on_trace_closed(void *handle)
{
    struct live_trace *trace = handle;
    DL_DELETE(trace->session->traces, trace);
    feed_trace_release(trace->trace);
    free(trace);
}

static void *on_stream_opened(void *handle, const char *channel)
{
    struct live_trace *trace = handle;
    AUTO_FREE char *name = must_format("session %s: %s/%s", trace->session->about.name, trace->path, channel);
    struct live_stream *stream = feed_add_stream(trace->trace, sizeof *stream, name);
    trace->has_buffers = true;
    stream->session = trace->session;
    stream->moved_ns = monotonic_ns();
    if (!stream->session->streams)
        stream->session->watermark_moved_ns = stream->moved_ns;
    DL_APPEND(stream->session->streams, stream);
    return stream;
}

static bool wants_packet(void *handle)
{
    const struct live_stream *stream = handle;
    return ctf_stream_queued_bytes(stream->stream.merged) < READ_AHEAD;
}

/* A process in a time namespace can put its shifted clock into a shared buffer. It cannot be later than now. */
static uint64_t believable(const struct live_session *session, uint64_t time_ns, uint64_t now_ns)
{
    return session->is_local && time_ns > now_ns ? now_ns : time_ns;
}

static void take_in(struct live_stream *stream, struct ctf_packet *packet, const struct viewer_index *index)
{
    /* When files wrap under a slow viewer, the relay can serve other bytes than the index meant, and call that a
     * success. The next packet's sequence number tells the loss. */
    struct error error;
    bool parsed = ctf_packet_parse(packet, stream->stream.trace->ctf, &error);
    if (!parsed || packet->info.begin_ns != index->begin_ns) {
        feed_note_damage(&stream->stream, index->offset, parsed ? "the relay has overwritten this packet" : error.text);
        free(packet);
        return;
    }
    packet->info.end_ns = believable(stream->session, packet->info.end_ns, monotonic_ns());
    live_health_inspect_packet(stream, packet);
    feed_push(&stream->stream, packet);
}

static void take_in_oldest(struct live_stream *stream)
{
    struct viewer_index index;
    struct ctf_packet *packet = early_packets_take(&stream->early, &index);
    if (!index_is_described(&index, stream->stream.trace->ctf))
        stream->next_sequence++; /* we drop it ourselves, so the gap is no sign that the session was cleared */
    take_in(stream, packet, &index);
}

static void on_packet(void *handle, const struct viewer_index *index, const uint8_t *bytes, size_t size)
{
    struct live_stream *stream = handle;
    struct ctf_packet *packet = ctf_packet_new(size);
    memcpy(packet->data, bytes, size);
    packet->file_offset = index->offset;
    stream->session->has_news = true;
    stream->moved_ns = monotonic_ns();
    stream->excused_ns = 0;

    bool is_early = !index_is_described(index, stream->stream.trace->ctf);
    if (is_early)
        early_packets_put(&stream->early, packet, index);
    while (stream->early.size > (is_early ? READ_AHEAD : 0))
        take_in_oldest(stream);
    if (!is_early)
        take_in(stream, packet, index);
    stream->is_quiet = false;
}

static void on_quiet(void *handle, uint64_t watermark_ns)
{
    struct live_stream *stream = handle;
    uint64_t now_ns = monotonic_ns();
    while (early_packets_can_read_oldest(&stream->early, stream->stream.trace->ctf))
        take_in_oldest(stream);
    stream->is_quiet = stream->session->has_news = true;
    stream->quiet_ns = now_ns;
    watermark_ns = believable(stream->session, watermark_ns, now_ns);
    if (watermark_ns > ctf_stream_watermark(stream->stream.merged)) {
        stream->moved_ns = now_ns;
        stream->excused_ns = 0;
        feed_promise(&stream->stream, watermark_ns);
    } else if (now_ns - stream->moved_ns > live_session_patience_ns(stream->session)) {
        stream->excused_ns = stream->excused_ns ?: now_ns;
        ctf_merge_excuse(stream->stream.merged);
    }
}

static void on_stream_closed(void *handle)
{
    struct live_stream *stream = handle;
    stream->session->has_news = true;
    while (early_packets_may_hold_events(&stream->early))
        take_in_oldest(stream);
    early_packets_clear(&stream->early);
    DL_DELETE(stream->session->streams, stream);
    ctf_merge_end(stream->stream.merged);
}

/* A stream that is ahead of streams which are up to date has a wrong clock. Waiting would not help it. */
static void release_if_overdue(struct live_stream *stream, bool others_are_current, uint64_t now_ns)
{
    size_t queued = ctf_stream_queued_bytes(stream->stream.merged);
    if (!stream->queued_bytes || queued < stream->queued_bytes || !others_are_current)
        stream->waiting_since_ns = now_ns;
    stream->queued_bytes = queued;
    if (queued && now_ns - stream->waiting_since_ns > 2 * live_session_patience_ns(stream->session))
        ctf_merge_release(stream->stream.merged);
}

void live_session_settle(struct live_session *session)
{
    if (!session->has_news)
        return;
    session->has_news = false;
    const struct live_stream *blocker = ctf_merge_run(session->feed.merge);
    uint64_t now_ns = monotonic_ns();
    if (ctf_merge_watermark(session->feed.merge) > session->watermark_ns) {
        session->watermark_ns = ctf_merge_watermark(session->feed.merge);
        session->watermark_moved_ns = now_ns;
    }

    bool has_caught_up = session->is_attached;
    struct live_stream *stream;
    DL_FOREACH(session->streams, stream) {
        release_if_overdue(stream, blocker && blocker->is_quiet, now_ns);
        has_caught_up &= stream->quiet_ns != 0;
    }
    session->has_caught_up |= has_caught_up;
}

struct live_session *live_session_new(struct feed_set *feeds, const struct viewer_session *about,
                                      struct live_session **list)
{
    struct live_session *session = must_zalloc(sizeof *session);
    session->about = *about;
    session->list = list;
    feed_init(&session->feed, feeds, about->name, true);
    DL_APPEND(*list, session);
    return session;
}

void live_session_fill_listener(struct relay_listener *listener)
{
    listener->session_attached = on_attached;
    listener->session_refused = on_refused;
    listener->session_is_dead = is_dead;
    listener->session_closed = on_session_closed;
    listener->trace_opened = on_trace_opened;
    listener->metadata = on_metadata;
    listener->trace_closed = on_trace_closed;
    listener->stream_opened = on_stream_opened;
    listener->wants_packet = wants_packet;
    listener->packet = on_packet;
    listener->quiet = on_quiet;
    listener->stream_closed = on_stream_closed;
}
