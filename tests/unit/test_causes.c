#include "simulation.h"

#define TIER(number) ((number) << 7)

static void assert_family(const struct family *family, const char *cause, const char *name)
{
    char text[3 * FAMILY_UNITS];
    TEXT_DECODE(text, family_text(family));
    assert_string_equal(text, name);
    assert_string_equal(cause_name(family->cause), cause);
}

TEST(the_first_class_that_matches_wins)
{
    static const struct {
        const char *name;
        uint32_t flags;
        bool module_is_generated;
        enum jit_class class;
    } cases[] = {
        { "IL_STUB_PInvoke", METHOD_DYNAMIC, true, CLASS_STUB },
        { "lambda_method1", METHOD_DYNAMIC | TIER(2), true, CLASS_DYNAMIC },
        { "Run", TIER(4), true, CLASS_GENERATED },
        { "Run", TIER(4), false, CLASS_TIER_UP },
        { "Run", TIER(7), false, CLASS_TIER_UP },
        { "Run", TIER(3), false, CLASS_FIRST },
        { "", 0, false, CLASS_FIRST },
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        struct clr_method method = { .flags = cases[i].flags, .name.name = as_utf16(cases[i].name) };
        assert_int_equal(jit_class_of(&method, cases[i].module_is_generated), cases[i].class);
    }
}

TEST(a_method_has_a_cause_and_a_family)
{
    static const char *const cases[][3] = {
        { "lambda_method123", "expression", "lambda_method#" },
        { "lambda_method", "expression", "lambda_method#" },
        { "Regex17_TryMatchAtCurrentPosition", "regex", "Regex#_*" },
        { "FindFirstChar3", "regex", "Regex#_*" },
        { "Go12", "regex", "Regex#_*" },
        { "Go12Home", "other_dynamic", "Go#Home" },
        { "InvokeStub_Order.get_Id", "reflection_invoke", "InvokeStub_*" },
        { "CustomerGetter", "serializer_accessor", "*Getter" },
        { "TotalSetter", "serializer_accessor", "*Setter" },
        { "ResolveService", "dependency_injection", "ResolveService" },
        { "Map_12_to_345", "other_dynamic", "Map_#_to_#" },
        { "Field12345678", "other_dynamic", "Field#" },
        { "Deserialize3f2504e0-4f89-41d3-9a0c-0305e82c3301", "other_dynamic", "Deserialize#" },
        { "Read_abcdefab-cdef-abcd-efab-cdefabcdefab_row", "other_dynamic", "Read_#_row" },
        { "Proxy_3f2504e04f8941d39a0c0305e82c3301", "other_dynamic", "Proxy_#" },
        { "", "other_dynamic", "" },
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        struct family family;
        family_of_method(as_utf16(cases[i][0]), &family);
        assert_family(&family, cases[i][1], cases[i][2]);
    }
}

TEST(a_module_has_a_cause_and_a_family)
{
    struct family family;
    family_of_module(as_utf16("Microsoft.GeneratedCode"), &family);
    assert_family(&family, "xml_serializer", "Microsoft.GeneratedCode");
    family_of_module(as_utf16("Script12.dll"), &family);
    assert_family(&family, "generated_assembly", "Script#.dll");
}

TEST(every_guid_folds_to_one_family)
{
    uint64_t seed = 2;
    for (int round = 0; round < 20000; round++) {
        char name[64] = "Deserialize", *at = name + strlen(name);
        for (int digit = 0; digit < 32; digit++) {
            if (round % 2 && (digit == 8 || digit == 12 || digit == 16 || digit == 20))
                *at++ = '-';
            *at++ = "0123456789abcdef"[random_below(&seed, 16)];
        }
        struct family family;
        family_of_method(as_utf16(name), &family);
        assert_family(&family, "other_dynamic", "Deserialize#");
    }
}

TEST(the_table_stays_small_under_millions_of_names_and_keeps_the_heavy_ones)
{
    const uint64_t count = 2000000, sums[TOPK_SUMS] = { [SUM_METHODS] = 1 };
    CLEANUP(families_clear) struct families families = { 0 };
    uint64_t seed = 3;
    for (uint64_t i = 0; i < count; i++) {
        char unique[12] = "";
        for (size_t at = 0; at < sizeof unique - 1; at++)
            unique[at] = (char)('g' + random_below(&seed, 20));
        struct raw_text none = raw_text_of("");
        struct raw_text name = as_utf16(i % 10 == 0 ? "Heavy1" : i % 20 == 1 ? "Second1" : unique);
        struct clr_method method = { .flags = METHOD_DYNAMIC, .name = { none, name, none } };
        families_add(&families, i * MILLISECOND, &method, NULL, sums);
    }
    assert_in_range(families_bytes(&families), 1, 100 * KIB);

    CLEANUP(topk_clear) struct topk life = families_since(&families, 0);
    assert_string_equal(life.rows[0].name, "Heavy#");
    assert_string_equal(life.rows[1].name, "Second#");
    assert_in_range(life.rows[0].sums[SUM_METHODS], count / 10 * 99 / 100, count / 10);
    uint64_t total = life.others[SUM_METHODS];
    for (size_t i = 0; i < life.count; i++)
        total += life.rows[i].sums[SUM_METHODS];
    assert_int_equal(total, count);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_first_class_that_matches_wins),
        cmocka_unit_test(a_method_has_a_cause_and_a_family),
        cmocka_unit_test(a_module_has_a_cause_and_a_family),
        cmocka_unit_test(every_guid_folds_to_one_family),
        cmocka_unit_test(the_table_stays_small_under_millions_of_names_and_keeps_the_heavy_ones),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
