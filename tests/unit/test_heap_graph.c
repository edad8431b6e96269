/* Retained sizes against their definition, and paths on the shapes that mislead. */
#include "unit.h"

#include "capture/heap/paths.h"
#include "capture/heap/retained.h"

#define AUTO_GRAPH CLEANUP(heap_graph_clear)
#define SMALL 24

static struct heap_graph graph_new(uint32_t objects, uint32_t edges, uint32_t types)
{
    return (struct heap_graph){ .type_count = types,
                                .sizes = must_zalloc(objects * sizeof(uint64_t)),
                                .types = numbers_new(objects),
                                .first_edges = numbers_new(objects),
                                .edges = numbers_new(edges) };
}

static void add_object(struct heap_graph *graph, uint32_t type, uint64_t size)
{
    graph->types[graph->count] = type;
    graph->sizes[graph->count] = size;
    graph->first_edges[graph->count + 1] = graph->first_edges[graph->count];
    graph->count++;
}

/* From the latest object. */
static void add_edge(struct heap_graph *graph, uint32_t target)
{
    graph->edges[graph->first_edges[graph->count]++] = target;
}

static void add_root(struct heap_graph *graph, uint32_t object, enum root_kind kind, uint32_t field)
{
    APPEND(graph->roots, graph->root_count, (struct heap_root){ object, kind, field });
}

/* A bit for each object that the roots reach when one is taken away. */
static uint32_t reached_without(const struct heap_graph *graph, uint32_t absent)
{
    uint32_t reached = 0;
    for (size_t i = 0; i < graph->root_count; i++)
        reached |= 1U << graph->roots[i].object;
    for (uint32_t round = 0; round < graph->count; round++)
        for (uint32_t object = 0; object < graph->count; object++)
            for (uint32_t edge = graph->first_edges[object]; edge < graph->first_edges[object + 1]; edge++)
                if (object != absent && reached >> object & 1 && graph->edges[edge] != NO_OBJECT)
                    reached |= 1U << graph->edges[edge];
    return absent == NO_OBJECT ? reached : reached & ~(1U << absent);
}

TEST(retained_sizes_are_what_taking_each_instance_away_would_free)
{
    enum { TYPES = 8, MOST_EDGES = 4 };
    for (uint64_t round = 0, seed = 0; round < 3000; round++) {
        uint32_t count = 1 + (uint32_t)random_below(&seed, SMALL);
        AUTO_GRAPH struct heap_graph graph = graph_new(count, count * MOST_EDGES, TYPES);
        for (uint32_t object = 0; object < count; object++) {
            add_object(&graph, (uint32_t)random_below(&seed, TYPES), UINT64_C(1) << object);
            for (uint64_t left = random_below(&seed, MOST_EDGES); left; left--)
                add_edge(&graph, random_below(&seed, 10) ? (uint32_t)random_below(&seed, count) : NO_OBJECT);
        }
        add_root(&graph, (uint32_t)random_below(&seed, count), ROOT_STACK, 0);
        uint32_t all = (1U << count) - 1;
        for (uint32_t reached; (reached = reached_without(&graph, NO_OBJECT)) != all;)
            add_root(&graph, (uint32_t)__builtin_ctz(~reached), ROOT_STACK, 0);

        /* Each object's size is its own bit, so a set of objects is their size. */
        uint64_t expected[TYPES] = { 0 };
        for (uint32_t object = 0; object < count; object++)
            expected[graph.types[object]] |= all & ~reached_without(&graph, object);
        AUTO_FREE uint64_t *retained = retained_by_type(&graph);
        assert_memory_equal(retained, expected, sizeof expected);
    }
}

TEST(a_deep_list_whose_items_are_in_a_table_too_has_one_short_path)
{
    enum { LINK, ITEM, TABLE, LENGTH = 300000 };
    AUTO_GRAPH struct heap_graph graph = graph_new(2 * LENGTH + 1, 4 * LENGTH, 3);
    for (uint32_t i = 0; i < LENGTH; i++) {
        add_object(&graph, LINK, 40);
        add_edge(&graph, i + 1 < LENGTH ? 2 * i + 2 : NO_OBJECT);
        add_edge(&graph, i ? 2 * i - 2 : NO_OBJECT);
        add_edge(&graph, 2 * i + 1);
        add_object(&graph, ITEM, 100);
    }
    add_object(&graph, TABLE, 8);
    for (uint32_t i = 0; i < LENGTH; i++)
        add_edge(&graph, 2 * i + 1);
    add_root(&graph, 0, ROOT_STATIC, 1);
    add_root(&graph, 2 * LENGTH, ROOT_STACK, 0);

    AUTO_FREE uint64_t *retained = retained_by_type(&graph);
    assert_int_equal(retained[LINK], 40 * LENGTH);
    assert_int_equal(retained[ITEM], 100 * LENGTH);
    assert_int_equal(retained[TABLE], 8);

    /* The stack is nearer to the items, but the field outlives it. */
    CLEANUP(heap_paths_clear) struct heap_paths paths = heap_paths_find(&graph);
    const struct path_step *last = &paths.steps[paths.holdings[ITEM].step];
    assert_int_equal(paths.holdings[ITEM].count, LENGTH);
    assert_int_equal(last->length, 2);
    assert_true(paths.steps[last->before].repeats);
    assert_int_equal(paths.steps[last->first].root_kind, ROOT_STATIC);
}

TEST(the_root_with_the_bulk_comes_first_though_its_paths_are_many_and_long)
{
    enum { EVEN, ODD, TEXT, LENGTH = 100, GUILTY = 1, INNOCENT };
    AUTO_GRAPH struct heap_graph graph = graph_new(2 * LENGTH + 1, 2 * LENGTH, 3);
    for (uint32_t i = 0; i < LENGTH; i++) {
        add_object(&graph, i % 2, 24);
        add_edge(&graph, i + 1 < LENGTH ? 2 * i + 2 : NO_OBJECT);
        add_edge(&graph, 2 * i + 1);
        add_object(&graph, TEXT, 10);
    }
    add_object(&graph, TEXT, 10 * LENGTH - 1);
    add_root(&graph, 2 * LENGTH, ROOT_STATIC, INNOCENT);
    add_root(&graph, 0, ROOT_STATIC, GUILTY);

    CLEANUP(heap_paths_clear) struct heap_paths paths = heap_paths_find(&graph);
    const struct holding *most = &paths.holdings[TEXT];
    const struct path_step *last = &paths.steps[most->step];
    assert_int_equal(most->bytes, 10 * LENGTH);
    assert_int_equal(paths.steps[last->first].field, GUILTY);
    assert_true(last->follows_gap);
    assert_int_equal(last->length, MAX_PATH_STEPS + 1);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(retained_sizes_are_what_taking_each_instance_away_would_free),
        cmocka_unit_test(a_deep_list_whose_items_are_in_a_table_too_has_one_short_path),
        cmocka_unit_test(the_root_with_the_bulk_comes_first_though_its_paths_are_many_and_long),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
