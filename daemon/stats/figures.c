#include "stats/figures.h"

#include "common/base.h"
#include "common/clock.h"

const struct figure_info figure_table[FIGURE_COUNT] = {
#define X(name, path, unit, aspect, help) { path, UNIT_##unit, ASPECT_##aspect, help },
    FIGURES(X)
#undef X
};

void figures_add(uint64_t *sum, const uint64_t *row)
{
    for (enum figure i = 0; i < FIGURE_COUNT; i++)
        sum[i] = figure_is_peak(i) ? MAX(sum[i], row[i]) : sum[i] + row[i];
}

bool figure_is_measured(const struct coverage *coverage, const struct figures *figures, enum figure figure)
{
    enum aspect aspect = figure_table[figure].aspect;
    return coverage_has(coverage, aspect) && !(figures->has_hold && aspect_can_be_held(aspect));
}

bool figures_are_whole(const struct figures *figures)
{
    const uint64_t *of = figures->of;
    return !(of[FIGURE_EVENTS_DISCARDED] | of[FIGURE_PACKETS_LOST] | of[FIGURE_GAPS] | of[FIGURE_UNOBSERVED] |
             of[FIGURE_EVENTS_UNUSED]);
}

double figure_value(const struct figures *figures, enum figure figure)
{
    return figure_table[figure].unit >= UNIT_TIME ? to_seconds(figures->of[figure]) : (double)figures->of[figure];
}

struct figure_name figure_flat_name(enum figure figure)
{
    struct figure_name name;
    FORMAT(name.text, "%s", figure_table[figure].path);
    for (char *dot; (dot = strchr(name.text, '.'));)
        *dot = '_';
    return name;
}

bool figure_parse(const char *path, enum figure *ret)
{
    for (*ret = 0; *ret < FIGURE_COUNT; ++*ret)
        if (text_equal(figure_table[*ret].path, path) || text_equal(figure_flat_name(*ret).text, path))
            return true;
    return false;
}
