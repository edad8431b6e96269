#include "stats/jit.h"

#include "common/base.h"
#include "stats/figures.h"

void jit_started(struct jit *jit, const struct clr_event *event)
{
    spans_open(&jit->compiling,
               (struct span){ event->tid, event->jit_start.il_size, event->jit_start.method_id, event->time_ns });
}

/* Loads are counted, not starts: a start can be missing, and a failed compilation has nothing else. */
void jit_loaded(struct jit *jit, const struct clr_event *event, uint64_t *row)
{
    const struct clr_method *method = &event->method;
    if (!(method->flags & METHOD_JITTED))
        return;
    row[FIGURE_JIT_METHODS]++;
    row[FIGURE_JIT_DYNAMIC] += method->flags & METHOD_DYNAMIC;
    row[FIGURE_JIT_NATIVE_BYTES] += method->size;
    row[FIGURE_TIER_UNKNOWN + clr_method_tier(method->flags)]++;

    struct span start;
    if (spans_close(&jit->compiling, event->tid, method->id, &start)) {
        row[FIGURE_JIT_TIME] += minus_or_zero(event->time_ns, start.start_ns);
        row[FIGURE_JIT_IL_BYTES] += start.detail;
    }
}

void jit_forget_starts(struct jit *jit)
{
    spans_clear(&jit->compiling);
}
