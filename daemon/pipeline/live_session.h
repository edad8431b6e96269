/* One live session's feed: decides how long to wait for a stream, and judges the session's health. */
#pragma once

#include "pipeline/feed.h"
#include "source/relay.h"

struct live_session {
    struct feed feed;
    struct viewer_session about;
    struct live_stream *streams; /* the open ones */
    char *refusal;               /* owned; why its events are of no use, or NULL */
    bool is_attached, is_kernel, has_caught_up, has_news;
    bool is_local;
    uint64_t clock_offset_ns;
    uint64_t watermark_ns, watermark_moved_ns;
    size_t stalls_logged;
    struct live_session **list; /* its relay's */
    struct live_session *prev, *next;
};

/* Fills in the listener's entries for sessions, traces and streams, but for `session_opened`. */
void live_session_fill_listener(struct relay_listener *listener);

/* Joins the list, and leaves it when the relay closes it. */
struct live_session *live_session_new(struct ingest *ingest, const struct viewer_session *about,
                                      struct live_session **list);

/* Passes on what has become safe to. */
void live_session_settle(struct live_session *session);

/* Returns whether it is attached and caught up. */
bool live_session_status(const struct live_session *session, struct session_status *ret);
