/* The dominators are found as Lengauer and Tarjan do, with path compression. The simpler methods take quadratic time on
 * a long list whose items are in a table too, which is what a cache is. A list can be millions deep, so nothing
 * recurses.
 *
 * A vertex is an object's place in a depth-first search, from 1. Vertex 0 stands above all roots. */
#include "capture/heap/retained.h"

#define TOP 0

/* The arrays are indexed by vertex, but for `vertices`. */
struct search {
    const struct heap_graph *graph;
    uint32_t last;
    uint32_t *vertices; /* of the objects; TOP until they are found */
    uint32_t *objects, *parents;
};

static uint32_t discover(struct search *search, uint32_t object, uint32_t parent, uint32_t *next_edges)
{
    uint32_t vertex = search->vertices[object] = ++search->last;
    search->objects[vertex] = object;
    search->parents[vertex] = parent;
    next_edges[vertex] = search->graph->first_edges[object];
    return vertex;
}

static void search_from(struct search *search, uint32_t start, uint32_t *next_edges)
{
    const struct heap_graph *graph = search->graph;
    if (search->vertices[start])
        return;
    for (uint32_t vertex = discover(search, start, TOP, next_edges); vertex != TOP;) {
        if (next_edges[vertex] == graph->first_edges[search->objects[vertex] + 1]) {
            vertex = search->parents[vertex];
            continue;
        }
        uint32_t target = graph->edges[next_edges[vertex]++];
        if (target != NO_OBJECT && !search->vertices[target])
            vertex = discover(search, target, vertex, next_edges);
    }
}

/* An object that no root reaches is alive all the same, so it counts as a root. */
static void search_all(struct search *search)
{
    const struct heap_graph *graph = search->graph;
    AUTO_FREE uint32_t *next_edges = numbers_new(graph->count);
    for (size_t i = 0; i < graph->root_count; i++)
        search_from(search, graph->roots[i].object, next_edges);
    for (uint32_t object = 0; object < graph->count; object++)
        search_from(search, object, next_edges);
}

/* The vertices that refer to each, laid out like the graph's edges. */
static uint32_t *list_referrers(const struct search *search, uint32_t *first)
{
    const struct heap_graph *graph = search->graph;
    for (uint32_t edge = 0; edge < graph->first_edges[graph->count]; edge++)
        if (graph->edges[edge] != NO_OBJECT)
            first[search->vertices[graph->edges[edge]]]++;
    for (uint32_t vertex = 1; vertex <= search->last + 1; vertex++)
        first[vertex] += first[vertex - 1];

    uint32_t *referrers = numbers_new(first[search->last + 1]);
    for (uint32_t object = 0; object < graph->count; object++)
        for (uint32_t edge = graph->first_edges[object]; edge < graph->first_edges[object + 1]; edge++)
            if (graph->edges[edge] != NO_OBJECT)
                referrers[--first[search->vertices[graph->edges[edge]]]] = search->vertices[object];
    return referrers;
}

/* The part of the search's tree that has been handled: the vertices from `first_linked` on. */
struct forest {
    uint32_t first_linked;
    uint32_t *ancestors, *semidominators;
    uint32_t *best; /* the vertex with the least semidominator on the way to that ancestor */
    uint32_t *trail;
};

static uint32_t best_above(struct forest *forest, uint32_t vertex)
{
    if (vertex < forest->first_linked)
        return vertex;
    size_t depth = 0;
    for (uint32_t at = vertex; forest->ancestors[at] >= forest->first_linked; at = forest->ancestors[at])
        forest->trail[depth++] = at;
    while (depth) {
        uint32_t at = forest->trail[--depth], above = forest->ancestors[at];
        if (forest->semidominators[forest->best[above]] < forest->semidominators[forest->best[at]])
            forest->best[at] = forest->best[above];
        forest->ancestors[at] = forest->ancestors[above];
    }
    return forest->best[vertex];
}

/* The immediate dominator of each vertex. It uses up the search's parents. */
static uint32_t *find_dominators(struct search *search)
{
    uint32_t last = search->last;
    AUTO_FREE uint32_t *first_referrers = numbers_new(last + 1), *referrers = list_referrers(search, first_referrers);
    AUTO_FREE uint32_t *semi = numbers_new(last), *best = numbers_new(last), *trail = numbers_new(last);
    AUTO_FREE uint32_t *first_waiting = numbers_new(last), *next_waiting = numbers_new(last);
    uint32_t *dominators = numbers_new(last);
    struct forest forest = { last + 1, search->parents, semi, best, trail };

    for (uint32_t vertex = 1; vertex <= last; vertex++)
        semi[vertex] = best[vertex] = vertex;
    AUTO_FREE bool *is_root = must_zalloc(last + 1);
    for (size_t i = 0; i < search->graph->root_count; i++)
        is_root[search->vertices[search->graph->roots[i].object]] = true;

    for (uint32_t vertex = last; vertex != TOP; vertex--) {
        uint32_t parent = search->parents[vertex], least = is_root[vertex] ? TOP : parent;
        for (uint32_t i = first_referrers[vertex]; i < first_referrers[vertex + 1]; i++) {
            uint32_t candidate = semi[best_above(&forest, referrers[i])];
            least = MIN(least, candidate);
        }
        semi[vertex] = least;
        next_waiting[vertex] = first_waiting[least];
        first_waiting[least] = vertex;
        forest.first_linked = vertex;

        for (uint32_t waiting = first_waiting[parent]; waiting; waiting = next_waiting[waiting]) {
            uint32_t rival = best_above(&forest, waiting);
            dominators[waiting] = semi[rival] < semi[waiting] ? rival : parent;
        }
        first_waiting[parent] = 0;
    }
    for (uint32_t vertex = 1; vertex <= last; vertex++)
        if (dominators[vertex] != semi[vertex])
            dominators[vertex] = dominators[dominators[vertex]];
    return dominators;
}

/* Walks the tree of dominators, and counts an instance only if none of its type is above it. */
static uint64_t *sum_by_type(const struct search *search, const uint32_t *dominators)
{
    const struct heap_graph *graph = search->graph;
    AUTO_FREE uint64_t *retained = must_zalloc((search->last + 1) * sizeof *retained);
    AUTO_FREE uint32_t *first_children = numbers_new(search->last), *siblings = numbers_new(search->last);
    for (uint32_t vertex = search->last; vertex != TOP; vertex--) {
        retained[vertex] += graph->sizes[search->objects[vertex]];
        retained[dominators[vertex]] += retained[vertex];
        siblings[vertex] = first_children[dominators[vertex]];
        first_children[dominators[vertex]] = vertex;
    }

    uint64_t *sums = must_zalloc(graph->type_count * sizeof *sums);
    AUTO_FREE uint32_t *instances_above = numbers_new(graph->type_count);
    for (uint32_t vertex = TOP; vertex != TOP || first_children[TOP];) {
        uint32_t child = first_children[vertex];
        if (child) {
            uint32_t type = graph->types[search->objects[child]];
            if (!instances_above[type]++)
                sums[type] += retained[child];
            first_children[vertex] = siblings[child];
            vertex = child;
        } else {
            instances_above[graph->types[search->objects[vertex]]]--;
            vertex = dominators[vertex];
        }
    }
    return sums;
}

uint64_t *retained_by_type(const struct heap_graph *graph)
{
    AUTO_FREE uint32_t *vertices = numbers_new(graph->count), *objects = numbers_new(graph->count);
    AUTO_FREE uint32_t *parents = numbers_new(graph->count);
    struct search search = { graph, 0, vertices, objects, parents };
    search_all(&search);
    AUTO_FREE uint32_t *dominators = find_dominators(&search);
    return sum_by_type(&search, dominators);
}
