/* A later release adds a keyword to the standard profile, while processes that started without it still run. */
#include "stats/coverage.h"
#include "unit.h"

#define NEW_KEYWORD UINT64_C(0x10000)
#define OLD_MASK UINT64_C(0x1000008019)
#define NEW_ASPECT ASPECT_EVENT(PINNED) /* any kind can stand for the new one */

/* The linker takes this table in place of the program's. */
const struct clr_event_type clr_event_types[] = {
    { .name = "DotNETRuntime:New",
      .profile = PROFILE_STANDARD,
      .keyword = NEW_KEYWORD,
      .needs_keyword = true,
      .is_read = true,
      .kind = CLR_PINNED },
    { 0 },
};

static struct coverage started_with(uint64_t keywords)
{
    return (struct coverage){ .enabled = ~(clr_kind_set)0, .keywords = keywords, .keywords_are_known = true };
}

static struct coverage showing(uint64_t keywords)
{
    return (struct coverage){ .enabled = ~(clr_kind_set)0, .keywords_seen = keywords };
}

TEST(a_new_process_gets_the_keyword_and_is_measured)
{
    assert_int_equal(profile_keywords(PROFILE_STANDARD), OLD_MASK | NEW_KEYWORD);
    assert_true(profile_keywords(PROFILE_DETAILED) & NEW_KEYWORD);
    assert_false(profile_keywords(PROFILE_LIGHT) & NEW_KEYWORD);
    struct coverage coverage = started_with(profile_keywords(PROFILE_STANDARD));
    assert_int_equal(coverage_process_profile(&coverage), PROFILE_STANDARD);
    assert_true(coverage_has(&coverage, NEW_ASPECT));
}

TEST(a_running_process_keeps_its_profile_and_its_null)
{
    struct coverage coverage = started_with(OLD_MASK);
    assert_int_equal(coverage_process_profile(&coverage), PROFILE_STANDARD);
    assert_true(coverage_has(&coverage, ASPECT_ALLOCATIONS));
    assert_false(coverage_has(&coverage, NEW_ASPECT));
}

TEST(a_guess_does_not_assume_the_keyword)
{
    struct coverage coverage = showing(KEYWORD_JIT);
    assert_int_equal(coverage_process_profile(&coverage), PROFILE_STANDARD);
    assert_false(coverage_has(&coverage, NEW_ASPECT));
}

TEST(the_keyword_does_not_make_a_process_look_detailed)
{
    struct coverage coverage = showing(KEYWORD_JIT | NEW_KEYWORD);
    assert_int_equal(coverage_process_profile(&coverage), PROFILE_STANDARD);
    assert_true(coverage_has(&coverage, NEW_ASPECT));
    assert_false(coverage_has(&coverage, ASPECT_TYPE_LOADS));
}

TEST(a_session_without_the_event_keeps_its_profile_and_its_null)
{
    struct coverage coverage = started_with(profile_keywords(PROFILE_STANDARD));
    coverage.enabled &= ~CLR_KIND(PINNED);
    assert_int_equal(coverage_session_profile(&coverage), PROFILE_DETAILED);
    assert_false(coverage_has(&coverage, NEW_ASPECT));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_new_process_gets_the_keyword_and_is_measured),
        cmocka_unit_test(a_running_process_keeps_its_profile_and_its_null),
        cmocka_unit_test(a_guess_does_not_assume_the_keyword),
        cmocka_unit_test(the_keyword_does_not_make_a_process_look_detailed),
        cmocka_unit_test(a_session_without_the_event_keeps_its_profile_and_its_null),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
