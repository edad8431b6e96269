/* One live session's feed. live_session.c takes in what the relay gives and decides how long to wait for a stream;
 * live_health.c judges from that whether we are blind. Times are on the trace's clock unless they say otherwise. */
#pragma once

#include "lttng/feed.h"
#include "lttng/live/early_packets.h"
#include "lttng/relay/relay.h"

struct live_trace {
    struct live_session *session;
    struct feed_trace *trace;
    char path[256];
    uint64_t opened_ns; /* on our own clock */
    bool has_buffers;   /* the relay has offered a stream of events for it */
    bool damage_is_logged;
    struct live_trace *prev, *next;
};

struct live_stream {
    struct feed_stream stream;
    struct live_session *session;
    struct early_packets early;
    uint64_t next_sequence; /* of packets */
    size_t queued_bytes;    /* as of `waiting_since_ns` */
    bool is_quiet;          /* its last answer was "nothing now" */
    enum {
        STALL_NONE,
        STALL_WITH_ALL, /* a daemon is held up, and a beacon shows that it goes on */
        STALL_ALONE,    /* its buffer is stuck. Clearing revives the beacons and nothing else, so only events count */
    } stall;
    uint64_t stalled_since_ns;

    /* On our own clock; 0 for never. */
    uint64_t moved_ns;         /* when its watermark last moved */
    uint64_t excused_ns;       /* when we stopped waiting for it, if it has not moved since */
    uint64_t waiting_since_ns; /* when its queue last became non-empty or got shorter */
    uint64_t quiet_ns;         /* when it last answered "nothing now" */
    struct live_stream *prev, *next;
};

struct live_session {
    struct feed feed;
    struct viewer_session about;
    struct live_trace *traces;
    struct live_stream *streams; /* the open ones */
    char *refusal;               /* owned; why its events are of no use, or NULL */
    bool is_attached, is_kernel, has_caught_up, has_news;
    bool is_local, has_other_viewer;
    uint64_t clock_offset_ns;
    uint64_t watermark_ns, watermark_moved_ns; /* the second on our own clock */

    uint64_t closed_ns, opened_ns; /* the last sign that it was stopped, and the last that it records */
    uint64_t gap_noted_ns,
        gap_settled_ns;            /* how far the gaps that LTTng has told us of are marked; see note_told_gap() */
    bool seems_stopped;            /* as of the last review */
    bool was_cleared, has_wrapped; /* since the last review */

    struct live_session **list; /* its relay's */
    struct live_session *prev, *next;
};

/* A healthy stream gives a packet or a beacon at every tick of the live timer. */
static inline uint64_t live_session_patience_ns(const struct live_session *session)
{
    return 3 * session->about.live_timer_ns + SECOND;
}

/* Fills in the listener's entries for sessions, traces and streams, but for `session_opened`. */
void live_session_fill_listener(struct relay_listener *listener);

/* Joins the list, and leaves it when the relay closes it. */
struct live_session *live_session_new(struct feed_set *feeds, const struct viewer_session *about,
                                      struct live_session **list);

/* Passes on what has become safe to. */
void live_session_settle(struct live_session *session);
