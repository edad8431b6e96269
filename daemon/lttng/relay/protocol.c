#include "lttng/relay/protocol.h"

#include "common/base.h"
#include "common/clock.h"

#define CONNECTION_FOR_COMMANDS 1
#define SEEK_BEGINNING 1
#define STREAM_RECORD 4371
#define SESSION_RECORD 339
#define MINOR_WITH_FORMATS 15
#define MAX_SESSIONS 100000

static void put32(struct buffer *out, uint32_t value)
{
    buffer_append(out, &(uint32_t){ htobe32(value) }, sizeof value);
}

static void put64(struct buffer *out, uint64_t value)
{
    buffer_append(out, &(uint64_t){ htobe64(value) }, sizeof value);
}

void viewer_encode(struct buffer *out, const struct viewer_request *request)
{
    enum viewer_command command = request->command;
    bool is_bare = command == VIEWER_LIST_SESSIONS || command == VIEWER_CREATE_SESSION;
    bool is_long = command == VIEWER_CONNECT || command == VIEWER_ATTACH || command == VIEWER_GET_PACKET;
    uint64_t body_size = is_long ? 20 : 8;
    put64(out, is_bare ? 0 : body_size);
    put32(out, command);
    put32(out, 0);
    if (!is_bare)
        put64(out, request->id);
    if (command == VIEWER_CONNECT) {
        put32(out, VIEWER_MAJOR);
        put32(out, VIEWER_MINOR);
        put32(out, CONNECTION_FOR_COMMANDS);
    } else if (is_long) {
        put64(out, request->offset);
        put32(out, command == VIEWER_ATTACH ? SEEK_BEGINNING : request->size);
    }
}

static void take_name(struct cursor *c, size_t size, char *out, size_t out_size)
{
    const uint8_t *text = cursor_take(c, size);
    size_t length = text ? strnlen((const char *)text, size) : 0;
    text_decode((struct raw_text){ .data = text, .size = (uint32_t)length }, out, out_size);
}

struct viewer_session viewer_take_session(struct cursor *body, uint32_t minor)
{
    struct viewer_session session = { .id = cursor_be64(body) };
    session.live_timer_ns = cursor_be32(body) * MICROSECOND;
    cursor_take(body, 8); /* viewers and streams */
    size_t hostname_size = 64, name_size = 255;
    if (minor >= MINOR_WITH_FORMATS) {
        hostname_size = cursor_be32(body);
        name_size = cursor_be32(body);
        cursor_take(body, 4); /* the trace format, which the metadata shows too */
    }
    take_name(body, hostname_size, session.hostname, sizeof session.hostname);
    take_name(body, name_size, session.name, sizeof session.name);
    return session;
}

struct viewer_stream viewer_take_stream(struct cursor *body)
{
    struct viewer_stream stream = { .id = cursor_be64(body) };
    stream.trace_id = cursor_be64(body);
    stream.is_metadata = cursor_be32(body);
    take_name(body, 4096, stream.path, sizeof stream.path);
    take_name(body, 255, stream.channel, sizeof stream.channel);
    return stream;
}

static struct viewer_index take_index(struct cursor *c)
{
    struct viewer_index index = { .offset = cursor_be64(c) };
    cursor_be64(c); /* the size with padding, which we do not fetch */
    uint64_t content_bits = cursor_be64(c);
    index.content_bytes = content_bits / 8 + (content_bits % 8 != 0);
    index.begin_ns = cursor_be64(c);
    index.end_ns = cursor_be64(c);
    cursor_be64(c); /* the discarded events, which the packet repeats */
    index.stream_class_id = cursor_be64(c);
    index.status = cursor_be32(c);
    index.flags = cursor_be32(c);
    return index;
}

/* Records of 2.15 vary in length, so the size of the list is known only once all of it is here. */
static uint64_t session_list_size(struct cursor records, uint32_t count, uint32_t minor)
{
    if (count > MAX_SESSIONS)
        return UINT64_MAX;
    if (minor < MINOR_WITH_FORMATS)
        return (uint64_t)count * SESSION_RECORD;
    size_t start = records.offset;
    for (uint32_t i = 0; i < count && !records.overrun; i++)
        viewer_take_session(&records, minor);
    return records.offset - start + records.overrun;
}

enum viewer_parse_result viewer_parse(enum viewer_command command, uint32_t minor, const uint8_t *data, size_t size,
                                      struct viewer_reply *ret)
{
    struct cursor c = cursor_over(data, size);
    uint64_t body_size = 0;
    *ret = (struct viewer_reply){ .size = size + 1 };
    switch (command) {
    case VIEWER_CONNECT:
        cursor_be64(&c);
        ret->major = cursor_be32(&c);
        ret->minor = cursor_be32(&c);
        cursor_be32(&c);
        break;
    case VIEWER_LIST_SESSIONS:
        ret->count = cursor_be32(&c);
        body_size = session_list_size(c, ret->count, minor);
        break;
    case VIEWER_ATTACH:
    case VIEWER_GET_NEW_STREAMS:
        ret->status = cursor_be32(&c);
        ret->count = cursor_be32(&c);
        body_size = (uint64_t)ret->count * STREAM_RECORD;
        break;
    case VIEWER_GET_NEXT_INDEX:
        ret->index = take_index(&c);
        break;
    case VIEWER_GET_PACKET:
        ret->status = cursor_be32(&c);
        body_size = cursor_be32(&c);
        cursor_be32(&c);
        body_size = ret->status == VIEWER_OK ? body_size : 0;
        break;
    case VIEWER_GET_METADATA:
        body_size = cursor_be64(&c);
        ret->status = cursor_be32(&c);
        body_size = ret->status == VIEWER_OK ? body_size : 0;
        break;
    case VIEWER_CREATE_SESSION:
    case VIEWER_DETACH:
        ret->status = cursor_be32(&c);
        break;
    }
    if (c.overrun)
        return REPLY_PARTIAL;
    if (body_size > VIEWER_MAX_PAYLOAD)
        return REPLY_INVALID;
    ret->size = c.offset + body_size;
    ret->body = cursor_over(data + c.offset, body_size);
    return ret->size <= size ? REPLY_WHOLE : REPLY_PARTIAL;
}
