#include "stats/process.h"

#define LEAST_RISE 0.05 /* of what survives, so that a steady heap's jitter is no growth */

void heap_use_add_heap(struct heap_use *use, const struct clr_event *event)
{
    struct heap_reports *reports = &use->reports;
    if (event->heap_history.index == 0)
        *reports = (struct heap_reports){ 0 };
    reports->has_gap |= event->heap_history.index != reports->heaps++;
    reports->fragmented_bytes += event->heap_history.fragmented_bytes;
}

void heap_use_committed(const struct clr_event *event, uint64_t *row)
{
    if (event->committed.is_known)
        gauge_set(row, FIGURE_COMMITTED, event->committed.bytes);
}

static void note_survivors(struct heap_use *use, uint64_t survived_bytes)
{
    double rise = (double)minus_or_zero(survived_bytes, use->survived_bytes);
    double added = (double)minus_or_zero(use->used_bytes, use->survived_bytes);
    bool has_grown = use->survived_bytes && rise > LEAST_RISE * (double)survived_bytes;
    use->kept_share = has_grown ? rise / MAX(added, rise) : 0;
    use->survived_bytes = survived_bytes;
}

void heap_use_measured(struct process *process, const struct clr_event *event, uint64_t *row)
{
    struct heap_use *use = &process->heap_use;
    uint64_t size = 0;
    for (size_t part = 0; part < HEAP_PARTS; part++)
        size += event->heap.size[part];
    gauge_set(row, FIGURE_HEAP, size);

    bool knows_free_space = use->reports.heaps && !use->reports.has_gap;
    if (knows_free_space)
        gauge_set(row, FIGURE_FRAGMENTED, use->reports.fragmented_bytes);
    uint64_t used_bytes = minus_or_zero(size, knows_free_space ? use->reports.fragmented_bytes : 0);
    use->reports = (struct heap_reports){ 0 };

    const struct collection *ended = process->gc.awaits_heap;
    bool is_full = ended && ended->body.generation == CLR_OLDEST_GENERATION;
    if (is_full) {
        note_survivors(use, clr_survived_bytes(&event->heap));
        gauge_set(row, FIGURE_SURVIVED, use->survived_bytes);
    }
    use->used_bytes = used_bytes;

    /* A GC whose heap keeps growing puts off its next full collection until the limit, where it is too late to warn. */
    double added = is_full ? 0 : (double)minus_or_zero(used_bytes, use->survived_bytes);
    if (use->survived_bytes)
        gauge_set(row, FIGURE_LIVE_ESTIMATE, use->survived_bytes + (uint64_t)(use->kept_share * added));
}
