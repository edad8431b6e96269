/* One live session's feed. It takes in what the relay gives, and marks the times in which events went unrecorded. How
 * long to wait for a stream is for stream_pace.h to say, and what it all means for an operator is for live_health.h.
 * A session belongs to its relay, which closes it through the listener. Only the reader's thread calls these. */
#pragma once

#include "lttng/feed.h"
#include "lttng/relay/relay.h"

struct live_session;

/* The pointers are borrowed from the session. */
struct session_facts {
    const struct viewer_session *about;
    const char *refusal; /* why its events are of no use, or NULL */
    bool is_attached, is_kernel, is_local, has_other_viewer;
    bool has_caught_up; /* what the relay held when we attached has been read */
    bool seems_stopped; /* as of live_session_review_stop() */
    bool is_stuck;      /* a buffer has stalled beyond doubt, and all that the relay holds has been read */
    size_t traces, streams;
    size_t streams_stalled;                 /* those in doubt too */
    int64_t stuck_uid, uid_without_buffers; /* -1 for none */
    uint64_t lag_ns;
    uint64_t patience_ns; /* how long a healthy stream may be silent */
    uint64_t closed_ns;   /* the last sign that it was stopped, on the trace's clock */
    uint64_t listed_ns;   /* as far as the relay has answered, on our own clock */
};

struct session_signs {
    bool has_stall;
    bool was_cleared, has_wrapped; /* since the review before */
};

/* Fills in the listener's entries for sessions, traces and streams, but for `session_opened`. */
void live_session_fill_listener(struct relay_listener *listener);

/* Joins the list, and leaves it when the relay closes it. */
struct live_session *live_session_new(struct feed_set *feeds, const struct viewer_session *about,
                                      struct live_session **list);
struct live_session *live_session_next(const struct live_session *session); /* in that list, or NULL */

/* Passes on what has become safe to. */
void live_session_settle(struct live_session *session);

/* Marks the time for which streams have stalled. Call it at least once a second. */
struct session_signs live_session_review(struct live_session *session);

/* For a session whose daemon we cannot ask: tells from its packets whether it is stopped, and marks that time. */
bool live_session_review_stop(struct live_session *session);

/* Marks a time in which LTTng says that the session was off. It may be told again, or longer. */
void live_session_note_gap(struct live_session *session, uint64_t since_ns, uint64_t until_ns);

struct session_facts live_session_facts(const struct live_session *session, uint64_t listed_ns);
