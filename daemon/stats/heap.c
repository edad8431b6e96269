#include "clr/packed.h"
#include "stats/process.h"

#define MAX_TYPES 64
#define MAX_HANDLES 190000

static void add_bytes(struct topk *types, const struct clr_event *event)
{
    struct topk_row *row = name_row(types, event->allocation.type, 0, MAX_TYPES);
    row->sums[SUM_BYTES] += event->allocation.bytes;
    row->sums[SUM_TIMES]++;
}

void heap_allocated(struct heap *heap, const struct clr_event *event, uint64_t *row)
{
    row[FIGURE_ALLOCATED] += event->allocation.bytes;
    row[FIGURE_ALLOCATED_SMALL + MIN(event->allocation.kind, 2)] += event->allocation.bytes;
    add_bytes(&heap->allocated_types, event);
}

void heap_pinned(struct heap *heap, const struct clr_event *event)
{
    add_bytes(&heap->pinned_types, event);
}

void heap_handle_created(struct heap *heap, const struct clr_event *event)
{
    uint64_t kind = MIN(event->handle.kind, HANDLE_KINDS - 1);
    uint64_t *known = id_map_add(&heap->handle_kinds, event->handle.id, MAX_HANDLES);
    heap->handles.assignments[kind]++;
    if (known && *known == kind + 1) /* the runtime also reports each new target of a handle */
        return;
    heap->handles.created[kind]++;
    if (known && *known) /* its destruction was lost */
        heap->handles.destroyed[*known - 1]++;
    if (known)
        *known = kind + 1;
}

void heap_handle_destroyed(struct heap *heap, const struct clr_event *event)
{
    uint64_t known;
    if (id_map_take(&heap->handle_kinds, event->handle.id, &known))
        heap->handles.destroyed[known - 1]++;
    else
        heap->handles.destroyed_unknown++;
}

void heap_collected(struct heap *heap, uint32_t number)
{
    if (heap->is_dumping)
        heap->dump_collection = number;
    heap->is_dumping = false;
}

void heap_roots_listed(struct process *process, const struct clr_event *event)
{
    struct heap *heap = &process->heap;
    struct journal *journal = &process->journals.logs[LOG_ROOTS];
    if (!heap->is_dumping)
        journal_clear(journal);
    heap->is_dumping = true;
    heap->dump_collection = 0;

    struct cursor entries = event->roots.entries;
    struct clr_root root;
    for (uint32_t left = event->roots.count; left && clr_take_root(event->roots.list, &entries, &root); left--) {
        if (!root.object) /* an empty slot of a stack frame */
            continue;
        const uint64_t *known = root.source == ROOT_HANDLE ? id_map_find(&heap->handle_kinds, root.key) : NULL;
        struct entry *entry = entry_append(
            journal, (struct entry){ 0, ENTRY_ROOT, root.source, event->tid, event->time_ns, event->time_ns },
            &root.field_name, 1);
        *(struct root_body *)entry_body(entry) =
            (struct root_body){ root.key, root.object, root.flags, known ? (uint8_t)(*known - 1) : UNKNOWN_U8 };
    }
}

size_t heap_bytes(const struct heap *heap)
{
    return topk_bytes(&heap->allocated_types) + topk_bytes(&heap->pinned_types) + id_map_bytes(&heap->handle_kinds);
}

void heap_clear(struct heap *heap)
{
    topk_clear(&heap->allocated_types);
    topk_clear(&heap->pinned_types);
    id_map_clear(&heap->handle_kinds);
}
