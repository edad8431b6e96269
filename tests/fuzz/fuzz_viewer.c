/* A relay's replies.
 *
 * Input: u8 command, u8 minor version, and the reply.
 * Needs: lttng/relay/protocol.c
 */
#include "harness.h"

#include "lttng/relay/protocol.h"

#include <unistr.h>

static bool is_text(const char *text)
{
    return !u8_check((const uint8_t *)text, strlen(text));
}

static void read_records(enum viewer_command command, uint32_t minor, struct viewer_reply *reply)
{
    for (uint32_t i = 0; i < reply->count; i++)
        if (command == VIEWER_LIST_SESSIONS) {
            struct viewer_session session = viewer_take_session(&reply->body, minor);
            assert(is_text(session.hostname) && is_text(session.name));
        } else {
            struct viewer_stream stream = viewer_take_stream(&reply->body);
            assert(is_text(stream.path) && is_text(stream.channel));
        }
    assert(!reply->body.overrun && !(reply->count && cursor_left(&reply->body)));
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    if (size < 2 || data[0] < VIEWER_CONNECT || data[0] > VIEWER_DETACH)
        return 0;
    enum viewer_command command = data[0];
    uint32_t minor = data[1];
    data += 2;
    size -= 2;

    struct viewer_reply reply, shorter;
    enum viewer_parse_result result = viewer_parse(command, minor, data, size, &reply);
    assert(result != REPLY_PARTIAL || (reply.size > size && reply.size <= size + VIEWER_MAX_PAYLOAD + KIB));
    if (result != REPLY_WHOLE)
        return 0;
    assert(reply.size <= size && reply.body.data + reply.body.size == data + reply.size);
    read_records(command, minor, &reply);

    /* A reader that is told to wait for more than the reply has would wait for ever. */
    result = viewer_parse(command, minor, data, size % reply.size, &shorter);
    assert(result == REPLY_PARTIAL && shorter.size <= reply.size);
    return 0;
}
