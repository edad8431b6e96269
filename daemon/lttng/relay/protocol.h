/* The bytes of the LTTng live viewer protocol. The viewer asks and the relay answers, in order; integers are
 * big-endian, and a reply has no header, so only the request tells how to read it.
 * These keep no state, so any thread may call them. A reply points into the caller's bytes. */
#pragma once

#include "common/buffer.h"
#include "common/cursor.h"

#define VIEWER_DEFAULT_PORT 5344
#define VIEWER_MAJOR 2
#define VIEWER_MINOR 15 /* a relay hides CTF 2 sessions from older viewers */
#define VIEWER_MAX_PAYLOAD (UINT64_C(256) << 20)

enum viewer_command {
    VIEWER_CONNECT = 1,
    VIEWER_LIST_SESSIONS,
    VIEWER_ATTACH,
    VIEWER_GET_NEXT_INDEX,
    VIEWER_GET_PACKET,
    VIEWER_GET_METADATA,
    VIEWER_GET_NEW_STREAMS,
    VIEWER_CREATE_SESSION,
    VIEWER_DETACH,
};

enum { VIEWER_OK = 1 }; /* in every reply that has a status */
enum { ATTACH_HAS_VIEWER = 2, ATTACH_UNKNOWN, ATTACH_NOT_LIVE };
enum { NEW_STREAMS_NONE = 2 };
enum { INDEX_RETRY = 2, INDEX_HUP, INDEX_ERROR, INDEX_BEACON };
enum { FLAG_NEW_METADATA = 1, FLAG_NEW_STREAMS = 2 };

struct viewer_request {
    enum viewer_command command;
    uint64_t id; /* of the session or stream */
    uint64_t offset;
    uint32_t size;
};

struct viewer_session {
    uint64_t id;
    uint64_t live_timer_ns;
    char hostname[256], name[256];
};

struct viewer_stream {
    uint64_t id, trace_id;
    bool is_metadata;
    char path[256], channel[256];
};

struct viewer_index {
    uint64_t offset, content_bytes, begin_ns, end_ns, stream_class_id;
    uint32_t status, flags;
};

/* A reply, taken apart as far as its command says. */
struct viewer_reply {
    size_t size;
    uint32_t status;
    uint32_t major, minor;     /* CONNECT */
    struct viewer_index index; /* GET_NEXT_INDEX */
    uint32_t count;            /* of the session or stream records in the body */
    struct cursor body;        /* records, metadata or a packet */
};

enum viewer_parse_result { REPLY_WHOLE, REPLY_PARTIAL, REPLY_INVALID };

void viewer_encode(struct buffer *out, const struct viewer_request *request);

/* For a partial reply, `size` is the least that it will need. */
enum viewer_parse_result viewer_parse(enum viewer_command command, uint32_t minor, const uint8_t *data, size_t size,
                                      struct viewer_reply *ret);

struct viewer_session viewer_take_session(struct cursor *body, uint32_t minor);
struct viewer_stream viewer_take_stream(struct cursor *body);
