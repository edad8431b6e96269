#include "unit.h"

#include "common/cursor.h"
#include "common/endpoint.h"

#include <unistr.h>

#define UTF8(bytes) ((struct raw_text){ (const uint8_t *)(bytes), sizeof(bytes) - 1, false })
#define UTF16(bytes) ((struct raw_text){ (const uint8_t *)(bytes), sizeof(bytes) - 1, true })

static void assert_decoded(struct raw_text raw, size_t room, const char *expected)
{
    AUTO_FREE char *out = must_zalloc(room);
    size_t length = text_decode(raw, out, room);
    assert_string_equal(out, expected);
    assert_int_equal(length, strlen(expected));
}

static void assert_copy(char *copy, const char *expected)
{
    assert_string_equal(copy, expected);
    free(copy);
}

TEST(utf16_becomes_utf8)
{
    assert_decoded(UTF16("a\0\x16\x04\x3d\xd8\x00\xde"), 32, "aЖ\U0001F600");
    assert_decoded(UTF16(""), 32, "");
}

TEST(what_is_broken_becomes_the_replacement_character)
{
    assert_decoded(UTF8("x\xffy\xd0"), 32, "x\uFFFDy\uFFFD");
    assert_decoded(UTF16("\x3d\xd8x\0\x00\xde"), 32, "\uFFFDx\uFFFD");
    assert_decoded(UTF16("x\0\x3d\xd8"), 32, "x\uFFFD");
    assert_decoded(UTF16("x\0y"), 32, "x\uFFFD");
}

TEST(text_is_cut_at_a_whole_character)
{
    assert_decoded(UTF8("aЖb"), 1, "");
    assert_decoded(UTF8("aЖb"), 3, "a");
    assert_decoded(UTF8("aЖb"), 4, "aЖ");
}

TEST(any_bytes_decode_to_valid_utf8_that_fits)
{
    for (uint64_t seed = 0, i = 0; i < 5000; i++) {
        size_t size = random_below(&seed, 12), room = 1 + random_below(&seed, 24);
        AUTO_FREE uint8_t *bytes = must_zalloc(size);
        AUTO_FREE char *out = must_zalloc(room);
        for (size_t at = 0; at < size; at++)
            bytes[at] = (uint8_t)random_next(&seed);
        size_t length = text_decode((struct raw_text){ bytes, (uint32_t)size, i % 2 }, out, room);
        assert_true(length < room);
        assert_int_equal(out[length], 0);
        assert_null(u8_check((const uint8_t *)out, length));
    }
}

TEST(a_utf16_string_ends_at_its_first_zero_unit)
{
    for (size_t units = 0; units < 14; units++) {
        /* Zero bytes side by side in different units, at an odd address. */
        uint8_t bytes[1 + 2 * 14] = { 0 }, *text = bytes + 1;
        for (size_t i = 0; i < 14; i++)
            text[2 * i + i % 2] = i == units ? 0 : i % 3 ? 0x01 : 0x80;
        for (size_t size = 0; size < sizeof bytes; size++) {
            struct cursor cursor = cursor_over(text, size);
            struct raw_text raw = cursor_utf16(&cursor);
            assert_int_equal(cursor.overrun, size < 2 * units + 2);
            assert_int_equal(raw.size, cursor.overrun ? 0 : 2 * units);
        }
    }
}

TEST(printable_text_cannot_steer_a_terminal)
{
    assert_copy(text_printable("Ж \x1b[2J\n\x7f\xc2\x9b"), "Ж \\u001b[2J\\u000a\\u007f\\u009b");
    assert_copy(text_printable("\xe2\x80\x8f\xff"), "\\u200f\uFFFD");
}

TEST(a_shell_word_is_quoted_only_if_it_has_to_be)
{
    assert_copy(text_shell_word("/opt/a-b.so:c"), "/opt/a-b.so:c");
    assert_copy(text_shell_word(""), "''");
    assert_copy(text_shell_word("it's $HOME"), "'it'\\''s $HOME'");
}

TEST(a_number_is_digits_that_fit)
{
    static const char *const refused[] = { "", "-1", "+1", " 1", "1 ", "0x1", "1.0", "18446744073709551616" };
    uint64_t number;
    assert_true(text_to_number("010", &number));
    assert_int_equal(number, 10);
    assert_true(text_to_number("18446744073709551615", &number));
    assert_int_equal(number, UINT64_MAX);
    for (size_t i = 0; i < COUNT_OF(refused); i++)
        assert_false(text_to_number(refused[i], &number));
}

TEST(a_switch_has_several_spellings)
{
    static const char *const words[] = { "No", "YES", "false", "True", "off", "on", "0", "1" };
    bool value;
    for (size_t i = 0; i < COUNT_OF(words); i++) {
        assert_true(text_to_bool(words[i], &value));
        assert_int_equal(value, i % 2);
    }
    assert_false(text_to_bool("", &value));
    assert_false(text_to_bool("y", &value));
}

TEST(an_endpoint_is_a_host_and_a_port)
{
    static const char *const cases[][2] = {
        { "localhost", "localhost:80" },
        { "127.0.0.1:0", "127.0.0.1:0" },
        { "[::1]", "[::1]:80" },
        { "[::1]:65535", "[::1]:65535" },
    };
    static const char *const refused[] = { "", ":80", "a:", "a:65536", "a:80/", "a b", "::1", "[::1", "[::1]80", "[]" };
    struct endpoint endpoint;
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        assert_true(endpoint_parse(cases[i][0], 80, &endpoint));
        assert_string_equal(endpoint_format(&endpoint).text, cases[i][1]);
    }
    for (size_t i = 0; i < COUNT_OF(refused); i++)
        assert_false(endpoint_parse(refused[i], 80, &endpoint));
    assert_false(endpoint_parse("localhost", 0, &endpoint));
}

TEST(a_host_is_loopback_in_any_spelling)
{
    static const struct endpoint ours[] = { { "localhost", 1 }, { "LocalHost.", 1 },      { "alerts.localhost", 1 },
                                            { "127.8.0.2", 1 }, { "127.1", 1 },           { "0.0.0.0", 1 },
                                            { "::1", 1 },       { "::ffff:127.0.0.1", 1 } };
    static const struct endpoint others[] = { { "localhost.example", 1 }, { "127.0.0.1.example", 1 },
                                              { "notlocalhost", 1 },      { "192.0.2.1", 1 },
                                              { "2001:db8::1", 1 },       { "::ffff:192.0.2.1", 1 } };
    for (size_t i = 0; i < COUNT_OF(ours); i++)
        assert_true(endpoint_is_loopback(&ours[i]));
    for (size_t i = 0; i < COUNT_OF(others); i++)
        assert_false(endpoint_is_loopback(&others[i]));
}

TEST(a_number_for_people_has_no_exponent)
{
    assert_string_equal(number_format(98686012).text, "98686012");
    assert_string_equal(number_format(1e15).text, "1000000000000000");
    assert_string_equal(number_format(0.00001234).text, "0.00001234");
    assert_string_equal(number_format(100.0 / 3).text, "33.3333");
    assert_string_equal(number_format(100).text, "100");
    assert_string_equal(number_format(0).text, "0");
    assert_string_equal(size_format(98686012).text, "94.11 MiB");
    assert_string_equal(size_format(2.0 * 1024 * MIB).text, "2 GiB");
    assert_string_equal(size_format(1000).text, "1000 bytes");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(utf16_becomes_utf8),
        cmocka_unit_test(what_is_broken_becomes_the_replacement_character),
        cmocka_unit_test(text_is_cut_at_a_whole_character),
        cmocka_unit_test(any_bytes_decode_to_valid_utf8_that_fits),
        cmocka_unit_test(a_utf16_string_ends_at_its_first_zero_unit),
        cmocka_unit_test(printable_text_cannot_steer_a_terminal),
        cmocka_unit_test(a_shell_word_is_quoted_only_if_it_has_to_be),
        cmocka_unit_test(a_number_is_digits_that_fit),
        cmocka_unit_test(a_switch_has_several_spellings),
        cmocka_unit_test(an_endpoint_is_a_host_and_a_port),
        cmocka_unit_test(a_host_is_loopback_in_any_spelling),
        cmocka_unit_test(a_number_for_people_has_no_exponent),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
