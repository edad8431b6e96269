#include "unit.h"

#include "common/clock.h"

#define NOON (1709208000 * SECOND) /* of 29 February 2024, in UTC */

struct spelling {
    const char *text;
    uint64_t ns;
};

static void assert_parsed(bool (*parse)(const char *, uint64_t *), const struct spelling *cases, size_t count)
{
    for (size_t i = 0; i < count; i++) {
        uint64_t ns = 1;
        if (!parse(cases[i].text, &ns) || ns != cases[i].ns)
            fail_msg("\"%s\" gave %ju, not %ju", cases[i].text, (uintmax_t)ns, (uintmax_t)cases[i].ns);
    }
}

static void assert_refused(bool (*parse)(const char *, uint64_t *), const char *const *texts, size_t count)
{
    for (size_t i = 0; i < count; i++)
        if (parse(texts[i], &(uint64_t){ 0 }))
            fail_msg("\"%s\" was accepted", texts[i]);
}

TEST(times_are_read_in_every_usual_spelling)
{
    static const struct spelling cases[] = {
        { "2024-02-29T12:00:00Z", NOON },
        { "2024-02-29t12:00:00z", NOON },
        { "2024-02-29 12:00:00Z", NOON },
        { "2024-02-29T13:30:00+01:30", NOON },
        { "2024-02-29T13:30:00 01:30", NOON },
        { "2024-02-28T23:00:00-13:00", NOON },
        { "2024-02-29T12:00:00.123456789Z", NOON + 123456789 },
        { "2016-12-31T23:59:60Z", 1483228800 * SECOND },
        { "1709208000", NOON },
        { "1709208000.000001", NOON + MICROSECOND },
        { "1709208000250", NOON + 250 * MILLISECOND },
        { "0001-01-01T00:00:00Z", 0 },
        { "9999-12-31T23:59:59Z", 18000000000 * SECOND },
    };
    assert_parsed(time_parse, cases, COUNT_OF(cases));
}

TEST(what_is_not_a_time_is_refused)
{
    static const char *const texts[] = {
        "",
        "now",
        "-1",
        "1e9",
        "0x10",
        "1.2.3",
        "2024-02-29",
        "2024-02-29T12:00:00",
        "2024-02-29T12:00Z",
        "2024-02-29T24:00:00Z",
        "2024-02-29T12:00:00.Z",
        "2024-02-29T12:00:00+01:00 and more",
        "2023-02-29T12:00:00Z",
        "2024-04-31T12:00:00Z",
    };
    assert_refused(time_parse, texts, COUNT_OF(texts));
}

TEST(a_printed_time_reads_back_to_the_microsecond)
{
    assert_string_equal(time_format(NOON + 1999).text, "2024-02-29T12:00:00.000001Z");
    assert_string_equal(time_format(UINT64_MAX).text, "2554-07-21T23:34:33.709551Z");
    for (uint64_t seed = 0, i = 0; i < 2000; i++) {
        uint64_t ns = random_below(&seed, 2 * NOON / MICROSECOND) * MICROSECOND;
        assert_parsed(time_parse, &(struct spelling){ time_format(ns).text, ns }, 1);
    }
}

TEST(durations_are_read_in_every_usual_spelling)
{
    static const struct spelling cases[] = {
        { "90", 90 * SECOND },      { "0", 0 },
        { "2 min", 2 * MINUTE },    { "1.5h", 90 * MINUTE },
        { "1h 30m", 90 * MINUTE },  { "1m30s", 90 * SECOND },
        { "2 Days", 48 * HOUR },    { ".1s", 100 * MILLISECOND },
        { "5ms", 5 * MILLISECOND },
    };
    assert_parsed(duration_parse, cases, COUNT_OF(cases));
}

TEST(what_is_not_a_duration_is_refused)
{
    static const char *const texts[] = { "", "s", ".", "-1s", "1e3", "nan", "1h 30", "1 week", "1s,", "999999999d" };
    assert_refused(duration_parse, texts, COUNT_OF(texts));
}

TEST(a_printed_duration_is_short_and_exact)
{
    static const struct spelling cases[] = {
        { "0s", 0 }, { "90s", 90 * SECOND }, { "2m", 2 * MINUTE }, { "7d", 168 * HOUR }, { "1500ns", 1500 },
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++)
        assert_string_equal(duration_format(cases[i].ns).text, cases[i].text);
    assert_parsed(duration_parse, cases, COUNT_OF(cases));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(times_are_read_in_every_usual_spelling),
        cmocka_unit_test(what_is_not_a_time_is_refused),
        cmocka_unit_test(a_printed_time_reads_back_to_the_microsecond),
        cmocka_unit_test(durations_are_read_in_every_usual_spelling),
        cmocka_unit_test(what_is_not_a_duration_is_refused),
        cmocka_unit_test(a_printed_duration_is_short_and_exact),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
