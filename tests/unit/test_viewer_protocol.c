#include "unit.h"

#include "lttng/relay/protocol.h"

#define AUTO_BUFFER CLEANUP(buffer_clear)

static void put(struct buffer *out, uint64_t value, size_t size)
{
    while (size--)
        buffer_append(out, &(uint8_t){ value >> 8 * size }, 1);
}

/* Padded with zeros, or cut with no terminator. */
static void put_text(struct buffer *out, const char *text, size_t size)
{
    for (size_t i = 0, length = strlen(text); i < size; i++)
        put(out, i < length ? (uint8_t)text[i] : 0, 1);
}

/* Also checks that no prefix passes for a reply or asks for too much, and that the next reply's bytes are left. */
static struct viewer_reply parse_whole(enum viewer_command command, uint32_t minor, struct buffer *bytes)
{
    struct viewer_reply reply;
    size_t size = bytes->size;
    for (size_t prefix = 0; prefix < size; prefix++) {
        assert_int_equal(viewer_parse(command, minor, bytes->block, prefix, &reply), REPLY_PARTIAL);
        assert_in_range(reply.size, prefix + 1, size);
    }
    put(bytes, UINT64_MAX, 8);
    for (size_t extra = 0; extra <= 8; extra += 8) {
        assert_int_equal(viewer_parse(command, minor, bytes->block, size + extra, &reply), REPLY_WHOLE);
        assert_int_equal(reply.size, size);
    }
    return reply;
}

static void assert_request(struct viewer_request request, const char *expected_hex)
{
    AUTO_BUFFER struct buffer bytes = { 0 };
    char hex[128] = "";
    viewer_encode(&bytes, &request);
    for (size_t i = 0; i < bytes.size; i++)
        format_into(strchr(hex, 0), 4, "%s%02x", i && i % 4 == 0 ? " " : "", bytes.block[i]);
    assert_string_equal(hex, expected_hex);
}

TEST(requests_have_the_layout_that_the_relay_reads)
{
    assert_request((struct viewer_request){ .command = VIEWER_CONNECT },
                   "00000000 00000014 00000001 00000000 00000000 00000000 00000002 0000000f 00000001");
    assert_request((struct viewer_request){ .command = VIEWER_LIST_SESSIONS }, "00000000 00000000 00000002 00000000");
    assert_request((struct viewer_request){ .command = VIEWER_CREATE_SESSION }, "00000000 00000000 00000008 00000000");
    assert_request((struct viewer_request){ .command = VIEWER_ATTACH, .id = 7 },
                   "00000000 00000014 00000003 00000000 00000000 00000007 00000000 00000000 00000001");
    assert_request((struct viewer_request){ .command = VIEWER_GET_NEXT_INDEX, .id = 7 },
                   "00000000 00000008 00000004 00000000 00000000 00000007");
    assert_request((struct viewer_request){ .command = VIEWER_GET_PACKET, .id = 7, .offset = 0x100002000, .size = 84 },
                   "00000000 00000014 00000005 00000000 00000000 00000007 00000001 00002000 00000054");
}

TEST(connect_gives_the_version)
{
    AUTO_BUFFER struct buffer bytes = { 0 };
    put(&bytes, 99, 8);
    put(&bytes, 2, 4);
    put(&bytes, 13, 4);
    put(&bytes, 0, 4);
    struct viewer_reply reply = parse_whole(VIEWER_CONNECT, 0, &bytes);
    assert_int_equal(reply.major, 2);
    assert_int_equal(reply.minor, 13);
}

static void put_session(struct buffer *out, uint32_t minor, uint64_t id, const char *host, const char *name)
{
    put(out, id, 8);
    put(out, 250000, 4);
    put(out, 0, 4);
    put(out, 3, 4);
    if (minor >= 15) {
        put(out, strlen(host), 4);
        put(out, strlen(name), 4);
        put(out, id == 2, 4); /* the second is CTF 2 */
    }
    put_text(out, host, minor >= 15 ? strlen(host) : 64);
    put_text(out, name, minor >= 15 ? strlen(name) : 255);
}

TEST(sessions_are_listed_in_the_record_of_either_version)
{
    char long_name[400] = "";
    memset(long_name, 'n', sizeof long_name - 1);
    for (uint32_t minor = 14; minor <= 15; minor++) {
        AUTO_BUFFER struct buffer bytes = { 0 };
        put(&bytes, 2, 4);
        put_session(&bytes, minor, 1, "bad\xff", long_name);
        put_session(&bytes, minor, 2, "web1", "clrwatch");
        struct viewer_reply reply = parse_whole(VIEWER_LIST_SESSIONS, minor, &bytes);
        assert_int_equal(reply.count, 2);

        struct viewer_session session = viewer_take_session(&reply.body, minor);
        assert_string_equal(session.hostname, "bad\uFFFD");
        assert_int_equal(strlen(session.name), 255);
        session = viewer_take_session(&reply.body, minor);
        assert_int_equal(session.id, 2);
        assert_int_equal(session.live_timer_ns, 250000000);
        assert_string_equal(session.hostname, "web1");
        assert_string_equal(session.name, "clrwatch");
        assert_int_equal(cursor_left(&reply.body), 0);
    }
}

TEST(attach_lists_streams)
{
    AUTO_BUFFER struct buffer bytes = { 0 };
    put(&bytes, VIEWER_OK, 4);
    put(&bytes, 2, 4);
    for (uint64_t i = 0; i < 2; i++) {
        put(&bytes, 10 + i, 8);
        put(&bytes, 5, 8);
        put(&bytes, i, 4);
        put_text(&bytes, "ust/uid/0/64-bit", 4096);
        put_text(&bytes, i ? "metadata" : "c_0", 255);
    }
    struct viewer_reply reply = parse_whole(VIEWER_ATTACH, 13, &bytes);
    assert_int_equal(reply.status, VIEWER_OK);
    assert_int_equal(reply.count, 2);
    for (uint64_t i = 0; i < 2; i++) {
        struct viewer_stream stream = viewer_take_stream(&reply.body);
        assert_int_equal(stream.id, 10 + i);
        assert_int_equal(stream.trace_id, 5);
        assert_int_equal(stream.is_metadata, i);
        assert_string_equal(stream.path, "ust/uid/0/64-bit");
        assert_string_equal(stream.channel, i ? "metadata" : "c_0");
    }
}

TEST(an_index_gives_its_content_in_whole_bytes)
{
    static const uint64_t fields[] = { 8192, 4096 * 8, 100 * 8 + 1, 1000, 2000, 3, 0 };
    AUTO_BUFFER struct buffer bytes = { 0 };
    for (size_t i = 0; i < COUNT_OF(fields); i++)
        put(&bytes, fields[i], 8);
    put(&bytes, 5, 4);
    put(&bytes, 2, 4);
    struct viewer_index index = parse_whole(VIEWER_GET_NEXT_INDEX, 13, &bytes).index;
    assert_int_equal(index.offset, 8192);
    assert_int_equal(index.content_bytes, 101);
    assert_int_equal(index.begin_ns, 1000);
    assert_int_equal(index.end_ns, 2000);
    assert_int_equal(index.status, INDEX_BEACON);
    assert_int_equal(index.flags, FLAG_NEW_STREAMS);
}

TEST(bytes_follow_a_packet_or_metadata_reply_only_if_it_is_ok)
{
    for (uint32_t status = 1; status <= 3; status++) {
        size_t body_size = status == VIEWER_OK ? 5 : 0;
        AUTO_BUFFER struct buffer packet = { 0 };
        put(&packet, status, 4);
        put(&packet, 5, 4);
        put(&packet, 0, 4);
        put_text(&packet, "bytes", body_size);
        AUTO_BUFFER struct buffer metadata = { 0 };
        put(&metadata, 5, 8);
        put(&metadata, status, 4);
        put_text(&metadata, "bytes", body_size);

        struct viewer_reply replies[] = { parse_whole(VIEWER_GET_PACKET, 13, &packet),
                                          parse_whole(VIEWER_GET_METADATA, 13, &metadata) };
        for (size_t i = 0; i < COUNT_OF(replies); i++) {
            assert_int_equal(replies[i].status, status);
            assert_int_equal(replies[i].body.size, body_size);
            assert_memory_equal(replies[i].body.data, "bytes", body_size);
        }
    }
}

TEST(an_impossible_size_is_invalid_before_its_bytes_arrive)
{
    static const struct {
        enum viewer_command command;
        uint8_t bytes[12];
    } cases[] = {
        { VIEWER_LIST_SESSIONS, "HTTP/1.1 400" },
        { VIEWER_GET_NEW_STREAMS, { 0, 0, 0, 1, 0xff, 0xff, 0xff, 0xff } },
        { VIEWER_GET_PACKET, { 0, 0, 0, 1, 0x10, 0, 0, 1 } },
        { VIEWER_GET_METADATA, { 0xff, 0xff, 0xff, 0xff, 0xff, 0xff, 0xff, 0xf8, 0, 0, 0, 1 } },
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        struct viewer_reply reply;
        assert_int_equal(viewer_parse(cases[i].command, 15, cases[i].bytes, 12, &reply), REPLY_INVALID);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(requests_have_the_layout_that_the_relay_reads),
        cmocka_unit_test(connect_gives_the_version),
        cmocka_unit_test(sessions_are_listed_in_the_record_of_either_version),
        cmocka_unit_test(attach_lists_streams),
        cmocka_unit_test(an_index_gives_its_content_in_whole_bytes),
        cmocka_unit_test(bytes_follow_a_packet_or_metadata_reply_only_if_it_is_ok),
        cmocka_unit_test(an_impossible_size_is_invalid_before_its_bytes_arrive),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
