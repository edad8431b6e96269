#include "stats/memory_trend.h"

#include "common/base.h"
#include "common/clock.h"

#define MB 1e6
#define LEAST_RISE 0.03   /* of the floor before, so that a large heap's jitter is no rise */
#define STEADY_PACE 0.6   /* the latest rise's pace, as a part of the first's */
#define STALLED_PACE 0.25 /* the pace since the latest rise, as a part of that rise's */

/* 0 before the first collection. */
static uint64_t live_bytes(const struct figures *totals)
{
    uint64_t heap = figure_amount(totals, FIGURE_HEAP);
    return gauge_has_reading(totals, FIGURE_SURVIVED) ? MIN(figure_amount(totals, FIGURE_SURVIVED), heap) : heap;
}

static struct memory_room room_with(const struct figures *totals, uint64_t live)
{
    uint64_t held = MAX(figure_amount(totals, FIGURE_COMMITTED), figure_amount(totals, FIGURE_HEAP));
    /* The GC can give back only what is resident, so it never accounts for the live heap itself. */
    uint64_t used = figure_amount(totals, FIGURE_MEMORY_USED);
    uint64_t needed = MAX(minus_or_zero(used, held - live), MIN(used, live));
    struct memory_room heap = { live, figure_amount(totals, FIGURE_HEAP_LIMIT), false };
    struct memory_room cgroup = { needed, figure_amount(totals, FIGURE_MEMORY_LIMIT), true };
    if (!heap.limit_bytes && !cgroup.limit_bytes)
        return (struct memory_room){ 0 };
    return heap.limit_bytes && memory_room_share(heap) >= memory_room_share(cgroup) ? heap : cgroup;
}

struct memory_room memory_room_of(const struct figures *totals)
{
    uint64_t estimate = MIN(figure_amount(totals, FIGURE_LIVE_ESTIMATE), figure_amount(totals, FIGURE_HEAP));
    return room_with(totals, MAX(estimate, live_bytes(totals)));
}

bool memory_share_is_confirmed(const struct figures *totals, double share)
{
    return memory_room_share(room_with(totals, live_bytes(totals))) > share;
}

void floors_note(struct floors *floors, uint64_t time_ns, uint64_t survived_bytes, uint64_t period_ns,
                 uint64_t least_growth)
{
    floors->latest_ns = time_ns;
    while (floors->count && floors->bytes[floors->count - 1] > survived_bytes)
        floors->count--;
    if (floors->count) {
        uint64_t last = floors->bytes[floors->count - 1];
        uint64_t step = MAX(least_growth / FLOOR_RISES, (uint64_t)(LEAST_RISE * (double)last));
        if (time_ns < floors->times_ns[floors->count - 1] + period_ns || survived_bytes <= last + step)
            return;
    }
    if (floors->count == FLOORS_KEPT) {
        floors->count--;
        memmove(floors->times_ns, floors->times_ns + 1, floors->count * sizeof *floors->times_ns);
        memmove(floors->bytes, floors->bytes + 1, floors->count * sizeof *floors->bytes);
    }
    floors->times_ns[floors->count] = time_ns;
    floors->bytes[floors->count++] = survived_bytes;
}

/* In bytes a second, up to that floor. */
static double pace_to(const struct floors *floors, size_t floor)
{
    return (double)(floors->bytes[floor] - floors->bytes[floor - 1]) /
           to_seconds(floors->times_ns[floor] - floors->times_ns[floor - 1]);
}

/* Full collections get rarer as a heap grows. Without a recent one, the heap's size still bounds what is alive. */
static bool has_stalled(const struct floors *floors, const struct figures *totals, uint64_t now_ns, uint64_t period_ns)
{
    size_t last = floors->count - 1;
    uint64_t since_ns = minus_or_zero(now_ns, floors->times_ns[last]);
    bool is_recent = minus_or_zero(now_ns, floors->latest_ns) < since_ns / 2;
    uint64_t at_most = is_recent ? live_bytes(totals) : figure_amount(totals, FIGURE_HEAP);
    return since_ns >= period_ns / 2 && (double)minus_or_zero(at_most, floors->bytes[last]) <
                                            STALLED_PACE * pace_to(floors, last) * to_seconds(since_ns);
}

struct growth floors_growth(const struct floors *floors, const struct figures *totals, uint64_t now_ns,
                            uint64_t period_ns)
{
    if (!floors->count)
        return (struct growth){ 0 };
    size_t last = floors->count - 1, first = minus_or_zero(last, FLOOR_RISES);
    struct growth growth = { GROWTH_TOO_FEW_RISES, floors->bytes[last] - floors->bytes[first],
                             floors->times_ns[last] - floors->times_ns[first] };
    if (last < FLOOR_RISES)
        return growth;
    bool is_slowing = pace_to(floors, last) < STEADY_PACE * pace_to(floors, first + 1);
    growth.shape = is_slowing || has_stalled(floors, totals, now_ns, period_ns) ? GROWTH_LEVELLING_OFF : GROWTH_STEADY;
    return growth;
}

static const char *limit_name(struct memory_room room)
{
    return room.is_cgroup ? "its cgroup's memory limit" : "its heap limit";
}

char *memory_room_text(struct memory_room room)
{
    return must_format("is at %.0f %% of %s, with %.0f of %.0f MB that no collection has freed",
                       100 * memory_room_share(room), limit_name(room), (double)room.needed_bytes / MB,
                       (double)room.limit_bytes / MB);
}

static struct number_text rough_time(double seconds)
{
    struct number_text text;
    if (seconds < 90)
        FORMAT(text.text, "a minute");
    else if (seconds < 2 * 3600)
        FORMAT(text.text, "%.0f minutes", seconds / 60);
    else if (seconds < 48 * 3600)
        FORMAT(text.text, "%.0f hours", seconds / 3600);
    else
        FORMAT(text.text, "%.0f days", seconds / (24 * 3600));
    return text;
}

char *growth_text(struct growth growth, const struct figures *totals)
{
    struct memory_room room = memory_room_of(totals);
    double seconds = to_seconds(growth.span_ns);
    AUTO_FREE char *rise = must_format("keeps more after each full collection: %.0f MB more in %s",
                                       (double)growth.bytes / MB, rough_time(seconds).text);
    if (!room.limit_bytes || !growth.bytes)
        return must_format("%s, with no memory limit known", rise);
    double left = (double)minus_or_zero(room.limit_bytes, room.needed_bytes);
    return must_format("%s, which would reach %s of %.0f MB in about %s", rise, limit_name(room),
                       (double)room.limit_bytes / MB, rough_time(left / (double)growth.bytes * seconds).text);
}
