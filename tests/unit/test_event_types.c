/* The table of the runtime's events, and what follows from it. */
#include "clr/decode.h"
#include "common/text.h"
#include "unit.h"

TEST(each_event_is_found_by_its_name_and_by_its_id)
{
    for (const struct clr_event_type *type = clr_event_types; type->name; type++) {
        assert_ptr_equal(clr_event_type_named(type->name), type);
        if (text_starts_with(type->name, "DotNETRuntime:"))
            assert_ptr_equal(clr_event_type_with_id(type->id, type->version), type);
    }
    assert_null(clr_event_type_with_id(0, 0));
    assert_string_equal(clr_event_type_with_id(143, 2)->name, "DotNETRuntime:MethodLoadVerbose_V2");
}

TEST(a_name_ends_with_its_version)
{
    for (const struct clr_event_type *type = clr_event_types; type->name; type++) {
        const char *suffix = strstr(type->name, "_V");
        assert_int_equal(suffix ? strtoul(suffix + 2, NULL, 10) : 0, type->version);
    }
}

TEST(the_events_of_one_kind_need_the_same)
{
    for (enum clr_kind kind = 0; kind < CLR_KIND_COUNT; kind++)
        assert_non_null(clr_event_type_of_kind(kind));
    for (const struct clr_event_type *type = clr_event_types; type->name; type++) {
        if (!type->is_read)
            continue;
        const struct clr_event_type *first = clr_event_type_of_kind(type->kind);
        assert_int_equal(type->profile, first->profile);
        assert_int_equal(clr_required_keyword(type), clr_required_keyword(first));
    }
}

TEST(the_masks_of_the_first_release_keep_their_profiles)
{
    assert_int_equal(profile_of_keywords(0x1000000019), PROFILE_LIGHT);
    assert_int_equal(profile_of_keywords(0x1000008019), PROFILE_STANDARD);
    assert_int_equal(profile_of_keywords(0xB00000D01F), PROFILE_DETAILED);
    for (enum profile profile = PROFILE_NONE; profile < PROFILE_COUNT; profile++)
        assert_int_equal(profile_of_keywords(profile_keywords(profile)), profile);
}

TEST(no_profile_enables_the_event_that_can_crash_a_process)
{
    const struct clr_event_type *thrown = clr_event_type_named("DotNETRuntime:ExceptionThrown_V1");
    for (enum profile profile = PROFILE_NONE; profile < PROFILE_COUNT; profile++)
        assert_false(clr_profile_enables(profile, thrown));
    assert_true(clr_knows(thrown->name));
}

TEST(each_event_that_eventpipe_sends_has_a_shape_and_is_found_in_later_versions)
{
    for (const struct clr_event_type *type = clr_event_types; type->name; type++) {
        if (!type->id || !type->is_read || type->kind == CLR_GC_SWITCH || type->kind == CLR_TICK_SWITCH)
            continue;
        assert_true(clr_bind(type->name, WIRE_EVENTPIPE, &(uint8_t){ 8 }, &(struct clr_binding){ 0 }));
        assert_ptr_equal(clr_eventpipe_type(type->is_rundown, type->id, type->version), type);
        assert_int_equal(clr_eventpipe_type(type->is_rundown, type->id, 99)->kind, type->kind);
    }
    assert_int_equal(clr_eventpipe_type(false, 1, 1)->kind, CLR_GC_START);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(each_event_is_found_by_its_name_and_by_its_id),
        cmocka_unit_test(each_event_that_eventpipe_sends_has_a_shape_and_is_found_in_later_versions),
        cmocka_unit_test(a_name_ends_with_its_version),
        cmocka_unit_test(the_events_of_one_kind_need_the_same),
        cmocka_unit_test(the_masks_of_the_first_release_keep_their_profiles),
        cmocka_unit_test(no_profile_enables_the_event_that_can_crash_a_process),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
