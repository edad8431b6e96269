#include "unit.h"

#include "capture/il_map.h"
#include "capture/libraries.h"
#include "capture/source/calls.h"
#include "capture/source/name.h"

TEST(names_read_as_in_the_source)
{
    static const char *const cases[][3] = {
        { "Shop.Orders", "Search", "Shop.Orders.Search" },
        { "Shop.Orders", ".ctor", "Shop.Orders..ctor" },
        { "Shop.Orders+<Search>d__4", "MoveNext", "Shop.Orders.Search" },
        { "Shop.Orders+<>c", "<Search>b__4_0", "Shop.Orders.Search" },
        { "Shop.Orders+<>c", "<.cctor>b__4_0", "Shop.Orders..cctor" },
        { "Shop.Orders+<>c__DisplayClass4_0+<<Search>b__0>d", "MoveNext", "Shop.Orders.Search" },
        { "Shop.Orders", "<Search>g__Is__Valid|4_0", "Shop.Orders.Search.Is__Valid" },
        { "Shop.Orders+<<Search>g__Load|4_0>d", "MoveNext", "Shop.Orders.Search.Load" },
        { "Program", "<Main>$", "Program.Main" },
        { "Program+<<Main>$>d__0", "MoveNext", "Program.Main" },
        { "Program+<>c+<<<Main>$>b__0_1>d", "MoveNext", "Program.Main" },
        { "Shop.Store`1+Shelf+<Find>d__2`1[System.__Canon,A.B+C[System.Int32]]", "MoveNext", "Shop.Store.Shelf.Find" },
        { "Shop.Orders+<Shop-IPages<T>-Read>d__7", "MoveNext", "Shop.Orders.Shop.IPages<T>.Read" },
        { "Shop.<Orders>F0A1B__Line", "Add", "Shop.Line.Add" },
        { "<Module>", ".cctor", "<Module>..cctor" },
        { "<>f__AnonymousType0`1[System.Int32]", "get_Uses", "<>f__AnonymousType0.get_Uses" },
        { "Shop.Orders+<Sea", "<", "Shop.Orders.<Sea.<" },
        { "", "lambda_method7", "lambda_method7" },
        { "", "", "" },
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        AUTO_FREE char *name = source_method_name(cases[i][0], cases[i][1]);
        assert_string_equal(name, cases[i][2]);
    }
}

TEST(a_call_matches_only_a_frame_that_it_could_have_led_to)
{
    const struct call compile = { 0, "System.Linq.Expressions", "Expression`1", "Compile" };
    assert_true(call_may_reach(&compile, "System.Linq.Expressions.Expression`1[System.__Canon]", "Compile"));
    assert_true(call_may_reach(&compile, "System.Linq.Expressions.Compiler.LambdaCompiler", "Compile"));
    assert_false(call_may_reach(&compile, "System.Linq.Expressions.Compiler.LambdaCompiler", "PreCompile"));
    assert_false(call_may_reach(&compile, "Shop.Rules", "Compile"));
    assert_false(call_may_reach(&compile, "", ""));

    const struct call next = { 0, "System.Collections", "IEnumerator", "MoveNext" };
    assert_true(call_may_reach(&next, "Shop.Pages", "System.Collections.IEnumerator.MoveNext"));
    const struct call make = { 0, "System.Xml", "XmlReader", ".ctor" };
    assert_true(call_may_reach(&make, "System.Xml.XmlReader", ".ctor"));
    assert_false(call_may_reach(&make, "System.Xml.Serialization.XmlSerializer", ".ctor"));
}

TEST(an_offset_belongs_to_the_entry_that_starts_last_before_it)
{
    const struct __attribute__((packed)) {
        uint8_t head[17];
        uint16_t count;
        int32_t il[5], native[5];
    } map = { .count = 5, .il = { -2, 9, 0, -1, -3 }, .native = { 0, 30, 10, 30, 50 } };
    struct il_range il;
    assert_false(il_map_find(cursor_over(&map, sizeof map), 9, &il));
    assert_true(il_map_find(cursor_over(&map, sizeof map), 29, &il) && il.start == 0 && il.end == 9);
    assert_true(il_map_find(cursor_over(&map, sizeof map), 30, &il) && il.start == 9);
    assert_false(il_map_find(cursor_over(&map, sizeof map), 50, &il));
    assert_false(il_map_find(cursor_over(&map, sizeof map - 1), 29, &il));
}

TEST(a_library_is_known_by_its_module_or_its_namespace)
{
    assert_string_equal(library_of("Dapper.dll")->name, "Dapper");
    assert_string_equal(library_of("Castle.DynamicProxy.ProxyGenerator.CreateClassProxy")->name, "Castle");
    assert_null(library_of("DapperShop.dll"));
    assert_null(library_of("Castle.Tours.dll"));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(names_read_as_in_the_source),
        cmocka_unit_test(a_call_matches_only_a_frame_that_it_could_have_led_to),
        cmocka_unit_test(an_offset_belongs_to_the_entry_that_starts_last_before_it),
        cmocka_unit_test(a_library_is_known_by_its_module_or_its_namespace),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
