#include "stats/gc.h"

#include "common/base.h"
#include "stats/figures.h"

void gc_collection(struct gc *gc, const struct clr_event *event, uint64_t *row)
{
    uint32_t number = event->gc.number, *counted = &gc->counted[number % COUNT_OF(gc->counted)];
    bool is_start = event->kind == CLR_GC_START;
    if (is_start)
        row[FIGURE_INDUCED] += clr_gc_is_induced(event->gc.reason);
    if (*counted == number || gc->counted_background == number)
        return;
    *counted = number;
    if (is_start && event->gc.type == GC_BACKGROUND)
        gc->counted_background = number;
    row[FIGURE_COLLECTIONS]++;
    row[FIGURE_GEN0 + MIN(event->gc.generation, 2)]++;
}

void gc_suspending(struct gc *gc, const struct clr_event *event)
{
    spans_open(&gc->suspensions, (struct span){ event->tid, event->suspend.reason, 0, event->time_ns });
}

void gc_restarted(struct gc *gc, const struct clr_event *event, uint64_t *row)
{
    struct span start;
    if (!spans_close(&gc->suspensions, event->tid, 0, &start) ||
        (start.detail != SUSPEND_FOR_GC && start.detail != SUSPEND_FOR_GC_PREP))
        return;
    uint64_t pause_ns = minus_or_zero(event->time_ns, start.start_ns);
    row[FIGURE_PAUSES]++;
    row[FIGURE_PAUSE_TIME] += pause_ns;
    row[FIGURE_PAUSE_MAX] = MAX(row[FIGURE_PAUSE_MAX], pause_ns);
}

void gc_forget_starts(struct gc *gc)
{
    spans_clear(&gc->suspensions);
}
