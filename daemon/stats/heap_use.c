#include "stats/process.h"

void heap_use_add_heap(struct heap_use *use, const struct clr_event *event)
{
    if (event->heap_history.index == 0)
        *use = (struct heap_use){ 0 };
    use->has_gap |= event->heap_history.index != use->heaps++;
    use->fragmented_bytes += event->heap_history.fragmented_bytes;
}

void heap_use_committed(const struct clr_event *event, uint64_t *row)
{
    if (event->committed.is_known)
        gauge_set(row, FIGURE_COMMITTED, event->committed.bytes);
}

void heap_use_measured(struct process *process, const struct clr_event *event, uint64_t *row)
{
    uint64_t size = 0;
    for (size_t part = 0; part < HEAP_PARTS; part++)
        size += event->heap.size[part];
    gauge_set(row, FIGURE_HEAP, size);

    const struct collection *ended = process->gc.awaits_heap;
    if (ended && ended->body.generation == CLR_OLDEST_GENERATION)
        gauge_set(row, FIGURE_SURVIVED, clr_survived_bytes(&event->heap));

    if (process->heap_use.heaps && !process->heap_use.has_gap)
        gauge_set(row, FIGURE_FRAGMENTED, process->heap_use.fragmented_bytes);
    process->heap_use = (struct heap_use){ 0 };
}
