#include "lttng/live/live_health.h"

#include <utlist.h>

/* The merge stops waiting for a stream early, which costs little if the host was only busy. Calling it stalled costs a
 * session. */
#define STALL_BEYOND_DOUBT (3 * SECOND)

/* A session that is destroyed closes its streams too, and then ends within this. */
#define STOP_BEYOND_DOUBT SECOND

/* A user's streams follow its metadata at once, unless the host is very busy. */
#define BUFFERS_BEYOND_DOUBT (3 * SECOND)

#define USER_TRACE_PATH "ust/uid/"

static uint64_t trace_now_ns(const struct live_session *session)
{
    return session->is_local ? monotonic_ns() : session->watermark_ns + (monotonic_ns() - session->watermark_moved_ns);
}

static bool is_current(const struct live_stream *stream)
{
    return stream->quiet_ns && monotonic_ns() - stream->quiet_ns <= live_session_patience_ns(stream->session);
}

static bool all_are_current(const struct live_session *session)
{
    const struct live_stream *stream;
    DL_FOREACH(session->streams, stream)
        if (!is_current(stream))
            return false;
    return true;
}

/* The live timer sends a beacon where there is no event, so a packet without one marks an edge: at the start of a file
 * the session has begun or been cleared, and anywhere else it has been stopped. */
void live_health_inspect_packet(struct live_stream *stream, const struct ctf_packet *packet)
{
    struct live_session *session = stream->session;
    const struct ctf_packet_info *info = &packet->info;
    bool is_empty = info->events_at_bits >= info->content_bits;
    bool was_followed = stream->next_sequence || stream->quiet_ns;

    if (was_followed && info->has_sequence && info->sequence > stream->next_sequence) {
        *(is_empty || (stream->is_quiet && is_current(stream)) ? &session->was_cleared : &session->has_wrapped) = true;
        uint64_t known_until_ns = ctf_stream_watermark(stream->stream.merged);
        feed_note_gap(&session->feed, MIN(known_until_ns, info->begin_ns), info->begin_ns);
    }
    stream->next_sequence = info->sequence + 1;
    if (!is_empty)
        stream->stall = STALL_NONE;

    if (!is_empty || !packet->file_offset) {
        session->opened_ns = MAX(session->opened_ns, info->begin_ns);
    } else if (stream->stream.trace->ctf->uid >= 0) { /* a process's own buffers close when it exits */
        session->closed_ns = MAX(session->closed_ns, info->end_ns);
        feed_note_gap(&session->feed, info->end_ns, info->end_ns);
    }
}

/* A start leaves no sign of its own, so this holds until the next event. */
static bool seems_stopped(const struct live_session *session)
{
    return session->closed_ns > session->opened_ns && all_are_current(session) &&
           trace_now_ns(session) > session->closed_ns + STOP_BEYOND_DOUBT;
}

/* Those in doubt too. */
static size_t count_stalled(const struct live_session *session)
{
    size_t count = 0;
    const struct live_stream *stream;
    DL_FOREACH(session->streams, stream)
        count += stream->excused_ns || stream->stall;
    return count;
}

static size_t count_streams(const struct live_session *session)
{
    size_t count;
    const struct live_stream *stream;
    DL_COUNT(session->streams, stream, count);
    return count;
}

/* A buffer that is stalled beyond doubt, once all that the relay holds has been read. */
static const struct live_stream *find_stuck(const struct live_session *session)
{
    const struct live_stream *stream;
    DL_FOREACH(session->streams, stream)
        if (stream->stall)
            return all_are_current(session) ? stream : NULL;
    return NULL;
}

/* LTTng sends a user's metadata as soon as its first process registers, and then makes its buffers. So a trace with no
 * stream of events is a user whose processes have registered and are not recorded, whatever the cause. */
static int64_t user_without_buffers(const struct live_session *session, uint64_t listed_ns)
{
    const struct live_trace *trace;
    DL_FOREACH(session->traces, trace) {
        const char *user = strstr(trace->path, USER_TRACE_PATH);
        if (user && !trace->has_buffers && listed_ns > trace->opened_ns + BUFFERS_BEYOND_DOUBT)
            return strtoll(user + strlen(USER_TRACE_PATH), NULL, 10);
    }
    return -1;
}

struct session_report live_health_report(const struct live_session *session, uint64_t listed_ns)
{
    struct session_report report = { .view = VIEW_PRESENT,
                                     .has_caught_up = session->has_caught_up,
                                     .as_of_ns = listed_ns };
    const struct live_trace *trace;
    DL_COUNT(session->traces, trace, report.user_count);
    const struct live_stream *stuck = find_stuck(session);
    report.uid = stuck ? stuck->stream.trace->ctf->uid : user_without_buffers(session, listed_ns);
    if (session->has_other_viewer)
        report.view = VIEW_TAKEN;
    else if (stuck)
        report.view = VIEW_STALLED;
    else if (report.uid >= 0)
        report.view = VIEW_LACKS_BUFFERS;
    return report;
}

bool live_health_is_superseded(const struct live_session *session)
{
    /* The streams that have not stalled are closed, but go on sending beacons. */
    bool is_closed = session->closed_ns > session->opened_ns;
    size_t stalled = count_stalled(session);
    if (!stalled || (stalled < count_streams(session) && !is_closed) || !all_are_current(session))
        return false;
    const struct live_session *other;
    DL_FOREACH(*session->list, other)
        if (other->about.id > session->about.id && other->is_attached && !other->is_kernel &&
            text_equal(other->about.name, session->about.name) &&
            text_equal(other->about.hostname, session->about.hostname))
            return true;
    return false;
}

static void judge_stall(struct live_stream *stream, bool others_move)
{
    if (stream->stall == STALL_WITH_ALL && !stream->excused_ns)
        stream->stall = STALL_NONE;
    if (!stream->stall && stream->excused_ns && stream->quiet_ns > stream->excused_ns + STALL_BEYOND_DOUBT) {
        stream->stall = others_move ? STALL_ALONE : STALL_WITH_ALL;
        stream->stalled_since_ns = ctf_stream_watermark(stream->stream.merged);
    }
}

/* Returns whether a stream is stalled. Only the processes that share its buffer are blind. */
static bool review_stall(struct live_session *session)
{
    bool others_move = count_stalled(session) < count_streams(session), has_stall = false;
    struct live_stream *stream;
    DL_FOREACH(session->streams, stream) {
        judge_stall(stream, others_move);
        if (stream->stall && stream->stream.trace->id)
            feed_trace_note_gap(stream->stream.trace, stream->stalled_since_ns, trace_now_ns(session));
        has_stall |= stream->stall != STALL_NONE;
    }
    return has_stall;
}

/* A process that started in the gap may not be known yet, so the gap is marked again once its events have been read. */
static void note_told_gap(struct live_session *session, uint64_t since_ns, uint64_t until_ns)
{
    bool is_settled = session->watermark_ns >= until_ns;
    if (!session->has_caught_up || until_ns <= (is_settled ? session->gap_settled_ns : session->gap_noted_ns))
        return;
    feed_note_gap(&session->feed, since_ns, until_ns);
    session->gap_noted_ns = until_ns;
    if (is_settled)
        session->gap_settled_ns = until_ns;
}

static void review_missing_packets(struct live_session *session, const struct supervisor_status *supervisor,
                                   struct outages *outages)
{
    bool supervisor_has_cleared =
        supervisor && monotonic_ns() - supervisor->destroyed_ns < 2 * live_session_patience_ns(session);
    if (session->was_cleared && !supervisor_has_cleared)
        outage_note(outages, OUTAGE_SESSION_CLEARED,
                    "somebody has cleared session %s of %s, and what we had not read is gone; reading on",
                    session->about.name, session->about.hostname);
    if (session->has_wrapped)
        outage_note(outages, OUTAGE_FILES_WRAPPED,
                    "the relay has overwritten files of session %s of %s before we had read them; reading on from the "
                    "oldest. Give clrwatch more CPU time, or raise %s",
                    session->about.name, session->about.hostname,
                    supervisor ? "trace_file_size or trace_file_count"
                               : "the channel's --tracefile-size or --tracefile-count");
    session->was_cleared = session->has_wrapped = false;
}

void live_health_review_own(struct live_session *session, const struct supervisor_status *supervisor,
                            struct outages *outages)
{
    review_stall(session);
    note_told_gap(session, supervisor->gap_since_ns ?: session->closed_ns, supervisor->gap_until_ns);
    review_missing_packets(session, supervisor, outages);
}

void live_health_review_attached(struct live_session *session, const struct inspection *inspection, uint64_t listed_ns,
                                 struct outages *outages)
{
    const char *name = session->about.name, *host = session->about.hostname;
    AUTO_FREE char *word = text_shell_word(name);
    if (review_stall(session))
        outage_note(outages, OUTAGE_BUFFER_STALLED,
                    "session %s of %s: " BUFFER_STALLED_TEXT ". If one is only paused, let it go on. Otherwise run "
                    "there: lttng clear %s; lttng destroy %s; then create it again",
                    name, host, word, word);

    session->seems_stopped = !count_stalled(session) && seems_stopped(session);
    if (session->seems_stopped) {
        feed_note_gap(&session->feed, session->closed_ns, trace_now_ns(session));
        outage_note(outages, OUTAGE_SESSION_STOPPED,
                    "session %s of %s was stopped, and no event has come since; run there: lttng start %s", name, host,
                    word);
    }

    int64_t uid = user_without_buffers(session, listed_ns);
    if (uid >= 0)
        outage_note(outages, OUTAGE_NO_BUFFERS,
                    "session %s of %s: " NO_BUFFERS_TEXT
                    ". Make room in /dev/shm there, then run: lttng destroy %s; then create it again",
                    name, host, uid, word);

    if (session->is_local) {
        note_told_gap(session, inspection->off_since_ns, inspection->off_until_ns);
        if (*inspection->findings.switched_off)
            outage_note(outages, OUTAGE_EVENTS_DISABLED, "somebody has switched off %s in the session %s; run: %s",
                        inspection->findings.switched_off, name, inspection->findings.remedy);
    }
    review_missing_packets(session, NULL, outages);
}

static uint64_t lag_ns(const struct live_session *session)
{
    uint64_t now_ns = monotonic_ns();
    if (!session->streams)
        return 0;
    if (session->is_local && session->watermark_ns)
        return minus_or_zero(now_ns, session->watermark_ns);
    /* Another host's clock may be off, so it is consulted only while there is a backlog. */
    if (all_are_current(session) || !session->watermark_ns)
        return now_ns - session->watermark_moved_ns;
    return minus_or_zero(clock_ns(CLOCK_REALTIME), session->watermark_ns + session->clock_offset_ns);
}

bool live_health_status(const struct live_session *session, struct session_status *ret)
{
    *ret = (struct session_status){ .live_timer_ns = session->about.live_timer_ns, .lag_ns = LAG_UNKNOWN };
    FORMAT(ret->name, "%s", session->about.name);
    FORMAT(ret->host, "%s", session->about.hostname);
    if (session->refusal || !session->is_attached) {
        ret->state = session->refusal ? "unusable" : "attaching";
        ret->problem = session->refusal ? must_strdup(session->refusal) : NULL;
        return false;
    }

    ret->streams = count_streams(session);
    ret->streams_stalled = count_stalled(session);
    ret->lag_ns = lag_ns(session);
    if (ret->streams_stalled) {
        ret->state = "stalled";
        ret->problem = must_format("%zu of %zu streams have stalled, so their events are missing", ret->streams_stalled,
                                   ret->streams);
        return false;
    }
    if (session->seems_stopped) {
        ret->state = "stopped";
        ret->problem = must_strdup("it was stopped, and no event has come since");
        return false;
    }
    bool has_caught_up = session->has_caught_up && ret->lag_ns <= 2 * live_session_patience_ns(session);
    ret->state = has_caught_up ? "live" : "catching_up";
    return has_caught_up;
}
