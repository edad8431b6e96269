#include "cli/amount.h"
#include "cli/compare_print.h"
#include "cli/grid.h"
#include "common/clock.h"

static const char *const side_names[SIDES] = { "A", "B" };

/* Each follows the name of a side. */
static const char *const doubt_phrases[DOUBT_COUNT] = {
    [DOUBT_EVENTS_MISSING] = "lacks events, so a figure with + is a lower bound",
    [DOUBT_STILL_STARTING] = "had neither finished starting nor exited cleanly, so a figure with + is a lower bound",
    [DOUBT_MAY_HAVE_DIED] = "fell silent and may have been killed, so a figure with + is a lower bound",
    [DOUBT_START_NOT_COUNTED] = "was not watched from its start, so a cause with + is a lower bound",
    [DOUBT_NO_START] = "has no start-up in the last hour of its history",
    [DOUBT_NEVER_STEADY] = "has no steady time: it needs 30 seconds in which few ordinary methods are compiled",
    [DOUBT_NOT_MEASURED] = "does not measure the figures with -",
    [DOUBT_PARTLY_MEASURED] = "measures some figures in only a part of its processes",
};

static void print_phase_span(const char *label, const struct phase_sums *sums)
{
    if (sums->processes)
        printf(", %s %.0f s", label, to_seconds(sums->span_ns) / (double)sums->processes);
}

static void print_side(const struct compare_result *result, size_t side)
{
    const struct members *members = &result->members[side];
    const struct identity *first = members->items;
    AUTO_FREE char *name = must_format("%s: %s%s%s", result->operands[side],
                                       *identity_service(first) ? identity_service(first) : "(name unknown)",
                                       *first->version ? " " : "", first->version);
    AUTO_FREE char *printable = text_printable(name);
    printf("%s is %s, ", side_names[side], printable);
    if (members->count == 1)
        printf("pid %u", first->host_pid ?: first->pid);
    else
        printf("the mean of %zu processes", members->count);
    if (result->comparison.is_of_jobs) {
        print_phase_span("life", &result->phases[side].of[PHASE_LIFE]);
    } else {
        print_phase_span("start-up", &result->phases[side].of[PHASE_STARTUP]);
        print_phase_span("steady", &result->phases[side].of[PHASE_STEADY]);
    }
    putchar('\n');
}

static struct amount value_text(double value, enum unit unit, bool is_rate)
{
    if (unit != UNIT_COUNT)
        return unit == UNIT_TIME ? seconds_text(value) : bytes_text(value);
    if (!is_rate)
        return count_text((uint64_t)value);
    struct amount rate;
    FORMAT(rate.text, "%.2f", value);
    return rate;
}

static void add_values(struct grid *grid, const struct estimate sides[SIDES], enum unit unit, bool is_rate)
{
    char cell[64];
    for (const struct estimate *side = sides; side < sides + SIDES; side++) {
        FORMAT(cell, "%s%s%s", value_text(side->value, unit, is_rate).text, is_rate ? "/s" : "",
               side->doubt ? "+" : "");
        grid_add(grid, estimate_has_value(side) ? cell : "-");
    }
    double change;
    *cell = '\0';
    if (change_of(sides, &change))
        FORMAT(cell, "%+.0f%%", 100 * change);
    grid_add(grid, cell);
}

static void add_headings(struct grid *grid, const char *first)
{
    const char *const headings[] = { first, side_names[SIDE_A], side_names[SIDE_B], "CHANGE", "VERDICT" };
    for (size_t i = 0; i < COUNT_OF(headings); i++)
        grid_add(grid, headings[i]);
}

static void print_figures(const struct comparison *comparison)
{
    struct grid grid = { .alignments = "lrrrl" };
    add_headings(&grid, "FIGURE");
    for (size_t i = 0; i < comparison->figure_count; i++) {
        const struct compared_figure *row = &comparison->figures[i];
        grid_add(&grid, measure_name(row->measure).text);
        add_values(&grid, row->sides, figure_table[row->measure->figure].unit, measure_is_rate(row->measure));
        grid_add(&grid, row->outcome == OUTCOME_NOT_JUDGED ? "" : outcome_names[row->outcome]);
    }
    putchar('\n');
    grid_finish(&grid);
}

static void print_causes(const struct comparison *comparison)
{
    static const char *const words[OUTCOME_COUNT] = {
        [OUTCOME_SAME] = "stayed", [OUTCOME_BETTER] = "went", [OUTCOME_UNKNOWN] = "unknown",
        [OUTCOME_WORSE] = "came",  [OUTCOME_NOT_JUDGED] = "",
    };
    if (!comparison->cause_count)
        return;
    struct grid grid = { .alignments = "lrrrll" };
    add_headings(&grid, "GENERATED METHODS");
    grid_add(&grid, "MOSTLY");
    for (size_t i = 0; i < comparison->cause_count; i++) {
        const struct compared_cause *row = &comparison->causes[i];
        bool is_rare = row->outcome == OUTCOME_SAME && MIN(row->sides[SIDE_A].value, row->sides[SIDE_B].value) == 0;
        grid_add(&grid, cause_name(row->cause));
        add_values(&grid, row->sides, UNIT_COUNT, false);
        grid_add(&grid, is_rare ? "rare" : words[row->outcome]);
        grid_add(&grid, row->family);
    }
    putchar('\n');
    grid_finish(&grid);
}

static void print_doubts(const struct comparison *comparison, size_t side)
{
    bool has[DOUBT_COUNT] = { false };
    for (size_t i = 0; i < comparison->figure_count; i++)
        has[comparison->figures[i].sides[side].doubt] = true;
    has[comparison->cause_doubts[side]] = true;
    for (enum doubt doubt = DOUBT_NONE + 1; doubt < DOUBT_COUNT; doubt++)
        if (has[doubt])
            printf("%s %s.\n", side_names[side], doubt_phrases[doubt]);
}

void compare_print_text(const struct compare_result *result)
{
    static const char *const conclusions[OUTCOME_COUNT] = {
        [OUTCOME_SAME] = "B is the same as A",
        [OUTCOME_BETTER] = "B is better than A",
        [OUTCOME_UNKNOWN] = "Whether B is worse than A cannot be told",
        [OUTCOME_WORSE] = "B is worse than A",
    };
    for (size_t side = 0; side < SIDES; side++)
        print_side(result, side);
    print_figures(&result->comparison);
    print_causes(&result->comparison);
    putchar('\n');
    for (size_t side = 0; side < SIDES; side++)
        print_doubts(&result->comparison, side);
    printf("%s, at a threshold of %g%%", conclusions[result->comparison.outcome], 100 * result->criteria.threshold);
    if (result->criteria.time_threshold < 0)
        puts(". Times are not judged without --time-threshold.");
    else
        printf(", and %g%% for times.\n", 100 * result->criteria.time_threshold);
}
