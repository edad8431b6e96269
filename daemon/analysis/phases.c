#include "analysis/phases.h"

#include "common/base.h"
#include "common/clock.h"

#define CALM_SPAN (30 * SECOND)
#define CALM_METHODS 60 /* ordinary ones, in that time */
#define SHORTEST_STARTUP (10 * SECOND)

/* Generated methods do not count, or else a storm would pass for a start-up. Returns where the calm has been proved, or
 * 0 if there is none from that row on. */
static size_t end_of_calm(const struct life *life, size_t first)
{
    uint64_t span_ns = 0, methods = 0;
    size_t end = first;
    for (; end < life->row_count && span_ns < CALM_SPAN; end++) {
        const struct life_row *row = &life->rows[end];
        span_ns += row->span_ns;
        methods += minus_or_zero(row->figures.of[FIGURE_JIT_METHODS], row->figures.of[FIGURE_UNBOUNDED]);
    }
    return span_ns >= CALM_SPAN && methods < CALM_METHODS ? end : 0;
}

/* The count of rows if it has no steady time. */
static size_t first_steady_row(const struct life *life)
{
    uint64_t age_ns = life->rows_hold_start ? 0 : SHORTEST_STARTUP;
    size_t row = 0;
    while (row < life->row_count && (age_ns < SHORTEST_STARTUP || !end_of_calm(life, row)))
        age_ns += life->rows[row++].span_ns;
    return row;
}

static bool lacks_events(const struct life *life, size_t first, size_t end)
{
    for (size_t i = first; i < end; i++)
        if (!life->rows[i].is_complete)
            return true;
    return false;
}

/* Returns the time that those rows cover. */
static uint64_t add_rows(struct phase_sums *sums, const struct life *life, size_t first, size_t end)
{
    uint64_t span_ns = 0;
    for (size_t i = first; i < end; i++) {
        span_ns += life->rows[i].span_ns;
        figures_add(sums->figures.of, life->rows[i].figures.of);
    }
    for (enum figure figure = 0; figure < FIGURE_COUNT; figure++) {
        size_t i = first;
        while (i < end && life->rows[i].is_measured[figure])
            i++;
        sums->measured_in[figure] += i == end;
    }
    sums->processes++;
    sums->span_ns += span_ns;
    sums->lacks_events |= lacks_events(life, first, end);
    return span_ns;
}

static void add_causes(struct phases *phases, const struct life *life)
{
    for (enum cause cause = 0; cause < CAUSE_COUNT; cause++) {
        struct cause_total *sum = &phases->causes[cause];
        if (life->causes[cause].methods > sum->methods)
            FORMAT(sum->family, "%s", life->causes[cause].family);
        sum->methods += life->causes[cause].methods;
    }
    phases->watched_ns += life->watched_ns;
    phases->with_causes += life->knows_causes;
    phases->complete += life->is_complete;
    phases->seen_from_start += life->is_seen_from_start;
}

void phases_add(struct phases *phases, const struct life *life)
{
    struct phase_sums *startup = &phases->of[PHASE_STARTUP], *steady = &phases->of[PHASE_STEADY];
    size_t boundary = first_steady_row(life);
    bool has_steady_time = boundary < life->row_count;
    if (life->rows_hold_start) {
        add_rows(startup, life, 0, boundary);
        add_rows(&phases->of[PHASE_LIFE], life, 0, life->row_count);
        startup->is_unfinished |= !has_steady_time && !life->has_ended_cleanly;
        /* The calm may only be a loss. */
        startup->lacks_events |= lacks_events(life, boundary, end_of_calm(life, boundary));
    }
    if (has_steady_time)
        steady->may_have_died |= life->silence_ns > add_rows(steady, life, boundary, life->row_count) / 2;
    add_causes(phases, life);
    phases->ended_cleanly += life->has_ended_cleanly;
    phases->processes++;
}
