#include "capture/heap/paths.h"

#define MAX_DETAILED_STEPS (1 << 18) /* after these, a new path has only its first and last step */
#define MAX_STEPS (1 << 19)

/* A breadth-first search. */
struct search {
    const struct heap_graph *graph;
    struct heap_paths paths;
    struct id_map step_numbers;
    uint32_t *queue, *steps; /* the latter by object */
    bool *is_found;
    uint32_t head, tail;
};

/* The numbers of steps, names and types all fit 24 bits. The key is never 0. */
static uint64_t key_of(const struct path_step *step)
{
    uint64_t origin = step->before == NO_STEP ? (uint64_t)(step->root_kind + 1) << 24 | step->field : step->before;
    return ((origin << 24 | step->type) << 1 | step->follows_gap) + 1;
}

/* NO_STEP if it is new and there are that many. */
static uint32_t find_step(struct search *search, struct path_step step, size_t max_steps)
{
    struct heap_paths *paths = &search->paths;
    const uint64_t *known = id_map_find(&search->step_numbers, key_of(&step));
    if (known)
        return (uint32_t)*known;
    if (paths->step_count >= max_steps)
        return NO_STEP;
    uint32_t number = (uint32_t)paths->step_count;
    *id_map_add(&search->step_numbers, key_of(&step), MAX_STEPS) = number;
    step.first = step.before == NO_STEP ? number : paths->steps[step.before].first;
    step.length = step.before == NO_STEP ? 1 : paths->steps[step.before].length + 1;
    APPEND(paths->steps, paths->step_count, step);
    return number;
}

static uint32_t step_after(struct search *search, uint32_t before, uint32_t type)
{
    if (before == NO_STEP)
        return NO_STEP;
    struct path_step *last = &search->paths.steps[before];
    if (last->type == type) {
        last->repeats = true;
        return before;
    }
    uint32_t first = last->first;
    struct path_step next = { .before = last->follows_gap ? last->before : before,
                              .type = type,
                              .follows_gap = last->follows_gap || last->length == MAX_PATH_STEPS };
    uint32_t step = find_step(search, next, MAX_DETAILED_STEPS);
    if (step != NO_STEP)
        return step;
    return find_step(search, (struct path_step){ .before = first, .type = type, .follows_gap = true }, MAX_STEPS);
}

static void enqueue(struct search *search, uint32_t object, uint32_t step)
{
    search->is_found[object] = true;
    search->steps[object] = step;
    search->queue[search->tail++] = object;
    if (step == NO_STEP) {
        search->paths.objects_left_out++;
        return;
    }
    struct path_step *last = &search->paths.steps[step], *first = &search->paths.steps[last->first];
    last->count++;
    last->bytes += search->graph->sizes[object];
    first->held_count++;
    first->held_bytes += search->graph->sizes[object];
}

static void enqueue_root(struct search *search, struct heap_root root)
{
    struct path_step step = {
        .before = NO_STEP, .type = search->graph->types[root.object], .root_kind = root.kind, .field = root.field
    };
    if (!search->is_found[root.object])
        enqueue(search, root.object, find_step(search, step, MAX_STEPS));
}

static void spread(struct search *search)
{
    const struct heap_graph *graph = search->graph;
    while (search->head < search->tail) {
        uint32_t object = search->queue[search->head++];
        for (uint32_t edge = graph->first_edges[object]; edge < graph->first_edges[object + 1]; edge++) {
            uint32_t target = graph->edges[edge];
            if (target != NO_OBJECT && !search->is_found[target])
                enqueue(search, target, step_after(search, search->steps[object], graph->types[target]));
        }
    }
}

static int by_type_then_bytes(const void *left, const void *right)
{
    const struct holding *a = left, *b = right;
    if (a->type != b->type)
        return a->type < b->type ? -1 : 1;
    if (a->bytes != b->bytes)
        return a->bytes > b->bytes ? -1 : 1;
    return a->step < b->step ? -1 : 1;
}

/* A tree spreads its bytes over many paths, so it is the roots that are ranked, and not the paths. */
static void sum_holdings(struct heap_paths *paths)
{
    CLEANUP(id_map_clear) struct id_map numbers = { 0 };
    for (uint32_t i = 0; i < paths->step_count; i++) {
        const struct path_step *step = &paths->steps[i];
        uint64_t *number = id_map_add(&numbers, ((uint64_t)step->first << 32 | step->type) + 1, SIZE_MAX);
        if (!*number) {
            APPEND(paths->holdings, paths->holding_count, (struct holding){ .type = step->type, .step = i });
            *number = paths->holding_count;
        }
        struct holding *holding = &paths->holdings[*number - 1];
        holding->count += step->count;
        holding->bytes += step->bytes;
        if (step->bytes > paths->steps[holding->step].bytes)
            holding->step = i;
    }
    if (paths->holdings)
        qsort(paths->holdings, paths->holding_count, sizeof *paths->holdings, by_type_then_bytes);
}

struct heap_paths heap_paths_find(const struct heap_graph *graph)
{
    AUTO_FREE uint32_t *queue = numbers_new(graph->count), *steps = numbers_new(graph->count);
    AUTO_FREE bool *is_found = must_zalloc((size_t)graph->count + 1);
    struct search search = { .graph = graph, .queue = queue, .steps = steps, .is_found = is_found };
    search.paths.steps = grow_array(NULL, 0, sizeof *search.paths.steps);
    for (enum root_kind kind = 0; kind <= ROOT_OTHER; kind++) {
        for (size_t i = 0; i < graph->root_count; i++)
            if (graph->roots[i].kind == kind)
                enqueue_root(&search, graph->roots[i]);
        spread(&search);
    }
    for (uint32_t object = 0; object < graph->count; object++) {
        enqueue_root(&search, (struct heap_root){ .object = object, .kind = ROOT_OTHER });
        spread(&search);
    }
    id_map_clear(&search.step_numbers);
    sum_holdings(&search.paths);
    return search.paths;
}

void heap_paths_clear(struct heap_paths *paths)
{
    free(paths->steps);
    free(paths->holdings);
}
