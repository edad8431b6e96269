/* The bounded containers, each against a plain model. */
#include "common/histogram.h"
#include "common/id_map.h"
#include "common/topk.h"
#include "unit.h"

#include <string.h>

TEST(an_id_map_agrees_with_an_array)
{
    enum { IDS = 500, LIMIT = 200 };
    CLEANUP(id_map_clear) struct id_map map = { 0 };
    uint64_t model[IDS] = { 0 }, seed = 1, count = 0;
    for (int i = 0; i < 100000; i++) {
        uint64_t index = 1 + random_below(&seed, IDS - 1), id = index << 12, taken = 0;
        if (random_below(&seed, 5) < 3) {
            uint64_t *value = id_map_add(&map, id, LIMIT);
            assert_int_equal(value != NULL, model[index] || count < LIMIT);
            count += value && !model[index];
            if (value)
                assert_int_equal(++*value, ++model[index]);
        } else {
            assert_int_equal(id_map_take(&map, id, &taken), model[index] != 0);
            assert_int_equal(taken, model[index]);
            count -= model[index] != 0;
            model[index] = 0;
        }
        assert_int_equal(map.count, count);
    }
}

TEST(a_topk_never_overcounts_and_keeps_whatever_is_heavy)
{
    enum { KEYS = 1000, LIMIT = 16, ADDS = 50000 };
    for (uint64_t seed = 0; seed < 20; seed++) {
        CLEANUP(topk_clear) struct topk table = { 0 };
        uint64_t model[KEYS] = { 0 }, dice = seed;
        for (int i = 0; i < ADDS; i++) {
            uint64_t key = random_below(&dice, 4) ? random_below(&dice, KEYS) : random_below(&dice, 3);
            topk_row(&table, key, LIMIT)->sums[0]++;
            model[key]++;
        }
        uint64_t sum = table.others[0];
        for (size_t i = 0; i < table.count; i++) {
            assert_true(table.rows[i].sums[0] <= model[table.rows[i].key]);
            sum += table.rows[i].sums[0];
            model[table.rows[i].key] = 0;
        }
        assert_int_equal(sum, ADDS);
        for (size_t key = 0; key < KEYS; key++)
            assert_true(model[key] <= ADDS / LIMIT);
    }
}

TEST(a_duration_lands_between_the_edges_of_its_bucket)
{
    uint64_t seed = 2;
    for (size_t i = 0; i < 3 * HISTOGRAM_BUCKETS + 10000; i++) {
        uint64_t ns = i < 3 * HISTOGRAM_BUCKETS ? histogram_edges_ns[i / 3] + i % 3 - 1
                                                : random_next(&seed) >> random_below(&seed, 64);
        struct histogram histogram = { 0 };
        histogram_add(&histogram, ns);
        size_t bucket = 0;
        while (histogram_edges_ns[bucket] < ns)
            bucket++;
        assert_int_equal(histogram.counts[bucket], 1);
    }
}

TEST(quantiles_are_within_a_third)
{
    struct histogram histogram = { 0 };
    for (uint64_t us = 1; us <= 10000; us++)
        histogram_add(&histogram, 1000 * us);
    for (uint64_t percent = 1; percent < 100; percent++)
        assert_in_range(histogram_quantile_ns(&histogram, (double)percent / 100), percent * 100000 * 2 / 3,
                        percent * 100000 * 4 / 3);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(an_id_map_agrees_with_an_array),
        cmocka_unit_test(a_topk_never_overcounts_and_keeps_whatever_is_heavy),
        cmocka_unit_test(a_duration_lands_between_the_edges_of_its_bucket),
        cmocka_unit_test(quantiles_are_within_a_third),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
