#include "simulation.h"
#include "unit.h"

#define TIER(number) ((number) << 7)

static void assert_family(void (*find)(struct raw_text, struct family *), const char *name, const char *family,
                          const char *cause)
{
    struct family found;
    find(utf16_of(name), &found);
    AUTO_FREE char *text = text_decoded(family_text(&found), SIZE_MAX);
    assert_string_equal(text, family);
    assert_string_equal(cause_name(found.cause), cause);
}

TEST(names_fold_into_families)
{
    static const char *const cases[][3] = {
        { "lambda_method", "lambda_method#", "expression" },
        { "lambda_method4711", "lambda_method#", "expression" },
        { "Regex12_TryMatchAtCurrentPosition", "Regex#_*", "regex" },
        { "CallSite.Target", "CallSite.Target", "call_site" },
        { "DeserializeOrder", "DeserializeOrder", "other_dynamic" },
        { "Go7", "Regex#_*", "regex" },
        { "InvokeStub_Order.get_Id", "InvokeStub_*", "reflection_invoke" },
        { "ResolveService", "ResolveService", "dependency_injection" },
        { "CustomerGetter", "*Getter", "serializer_accessor" },
        { "Line2Setter", "*Setter", "serializer_accessor" },
        { "Map_12_to_345", "Map_#_to_#", "other_dynamic" },
        { "Deserialize0f8fad5b-d9cb-469f-a165-70867728950e", "Deserialize#", "dapper" },
        { "Deserialize0f8fad5bd9cb469fa16570867728950e", "Deserialize#", "dapper" },
        { "Proxy_5f3a9c1b_Invoke", "Proxy_#_Invoke", "other_dynamic" },
        { "FacadeAdded", "FacadeAdded", "other_dynamic" },
        { "", "", "other_dynamic" },
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++)
        assert_family(family_of_method, cases[i][0], cases[i][1], cases[i][2]);
    assert_family(family_of_module, "Microsoft.GeneratedCode", "Microsoft.GeneratedCode", "xml_serializer");
    assert_family(family_of_module, "Script42.dll", "Script#.dll", "generated_assembly");
}

TEST(the_first_class_that_fits_wins)
{
    static const struct {
        const char *name;
        uint32_t flags;
        bool is_in_generated_module, is_recompiled;
        enum jit_class class;
    } cases[] = {
        { "IL_STUB_PInvoke", METHOD_DYNAMIC, true, false, CLASS_STUB },
        { "lambda_method1", METHOD_DYNAMIC, true, false, CLASS_DYNAMIC },
        { "Write", TIER(TIER_1), true, false, CLASS_GENERATED },
        { "Write", TIER(TIER_1), true, true, CLASS_TIER_UP },
        { "Write", TIER(TIER_1), false, true, CLASS_TIER_UP },
        { "Write", TIER(7), false, true, CLASS_TIER_UP },
        { "Write", TIER(TIER_OSR), false, false, CLASS_TIER_UP },
        { "Write", TIER(TIER_1), false, false, CLASS_FIRST },
        { "Write", TIER(3), false, false, CLASS_FIRST },
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        struct clr_method method = { .flags = cases[i].flags,
                                     .is_recompiled = cases[i].is_recompiled,
                                     .name.name = utf16_of(cases[i].name) };
        assert_int_equal(jit_class_of(&method, cases[i].is_in_generated_module), cases[i].class);
    }
}

TEST(two_million_names_leave_the_tables_small_and_the_heavy_ones_on_top)
{
    AUTO_SIMULATION struct simulation *s = simulation_new("");
    const uint64_t total = 2000000;
    uint64_t seed = 3, heavy[2] = { 0 };
    for (uint64_t i = 0; i < total; i++) {
        char name[16] = "";
        uint64_t dice = random_below(&seed, 100), bits = random_next(&seed);
        for (size_t j = 0; j < 12; j++, bits >>= 4)
            name[j] = (char)('g' + (bits & 15)); /* nothing in it folds */
        if (dice < 15)
            heavy[dice >= 10]++;
        simulate_method(s, dice < 10 ? "Heavy" : dice < 15 ? "Second" : name, METHOD_DYNAMIC, 0);
        if (i % 10000 == 0)
            simulate(s, SECOND, (struct behaviour){ 0 });
    }

    CLEANUP(topk_clear) struct topk families = families_since(&s->process->jit.families, 0);
    assert_string_equal(families.rows[0].name, "Heavy");
    assert_string_equal(families.rows[1].name, "Second");
    uint64_t counted = families.others[SUM_METHODS];
    for (size_t i = 0; i < families.count; i++)
        counted += families.rows[i].sums[SUM_METHODS];
    assert_int_equal(counted, total);
    assert_in_range(families.rows[0].sums[SUM_METHODS], heavy[0] * 95 / 100, heavy[0]);
    assert_in_range(families.count, 2, 300);
    assert_in_range(atomic_load(&s->budget.used), 1, s->budget.limit);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(names_fold_into_families),
        cmocka_unit_test(the_first_class_that_fits_wins),
        cmocka_unit_test(two_million_names_leave_the_tables_small_and_the_heavy_ones_on_top),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
