#include "capture/heap/graph.h"

#include "common/hash.h"

/* Finds an object by its address. An id_map would take four times the memory. */
struct address_index {
    const uint64_t *addresses;
    uint32_t *slots; /* an object's number plus one; open addressing */
    size_t mask;
};

static uint32_t *find_slot(const struct address_index *index, uint64_t address)
{
    size_t at = hash_bytes(&address, sizeof address) & index->mask;
    while (index->slots[at] && index->addresses[index->slots[at] - 1] != address)
        at = (at + 1) & index->mask;
    return &index->slots[at];
}

static uint32_t find_object(const struct address_index *index, uint64_t address)
{
    uint32_t slot = *find_slot(index, address);
    return slot ? slot - 1 : NO_OBJECT;
}

static struct address_index index_addresses(const struct dumped_objects *objects)
{
    size_t capacity = 2;
    while (capacity < 2 * objects->count)
        capacity *= 2;
    struct address_index index = { objects->addresses, numbers_new(capacity), capacity - 1 };
    for (uint32_t i = 0; i < objects->count; i++)
        *find_slot(&index, objects->addresses[i]) = i + 1;
    return index;
}

/* An object's edges are its references, and then the values that depend on it. */
static void link_edges(struct heap_graph *graph, const struct heap_dump *dump, const struct address_index *index)
{
    const uint32_t *reference_counts = dump->objects.reference_counts;
    uint32_t *first = graph->first_edges = numbers_new(graph->count);
    graph->edges = numbers_new(dump->reference_count + dump->dependent_count);

    for (size_t i = 0; i < dump->dependent_count; i++) {
        uint32_t key = find_object(index, dump->dependents[i].key);
        if (key != NO_OBJECT)
            first[key]++;
    }
    /* Each begins as the end of its object's edges, and steps back as they are filled in. */
    uint32_t end = 0;
    for (uint32_t i = 0; i < graph->count; i++)
        first[i] = end += first[i] + reference_counts[i];
    first[graph->count] = end;

    for (size_t i = 0; i < dump->dependent_count; i++) {
        uint32_t key = find_object(index, dump->dependents[i].key);
        if (key != NO_OBJECT)
            graph->edges[--first[key]] = find_object(index, dump->dependents[i].value);
    }
    size_t next = 0;
    for (uint32_t i = 0; i < graph->count; i++) {
        first[i] -= reference_counts[i];
        for (uint32_t j = 0; j < reference_counts[i]; j++)
            graph->edges[first[i] + j] = find_object(index, dump->references[next++]);
    }
}

struct heap_graph heap_graph_from(struct heap_dump *dump)
{
    struct heap_graph graph = { .count = (uint32_t)dump->objects.count,
                                .type_count = (uint32_t)dump->name_count + 1,
                                .sizes = dump->objects.sizes,
                                .types = dump->objects.types };
    dump->objects.sizes = NULL;
    dump->objects.types = NULL;
    for (uint32_t i = 0; i < graph.count; i++)
        graph.types[i] = dump->types[graph.types[i]].name;

    struct address_index index = index_addresses(&dump->objects);
    link_edges(&graph, dump, &index);
    for (size_t i = 0; i < dump->root_count; i++) {
        const struct dumped_root *root = &dump->roots[i];
        uint32_t object = find_object(&index, root->address);
        if (object != NO_OBJECT)
            APPEND(graph.roots, graph.root_count, (struct heap_root){ object, root->kind, root->field });
    }
    free(index.slots);
    heap_dump_drop_graph(dump);
    return graph;
}

void heap_graph_clear(struct heap_graph *graph)
{
    free(graph->sizes);
    free(graph->types);
    free(graph->first_edges);
    free(graph->edges);
    free(graph->roots);
    *graph = (struct heap_graph){ 0 };
}
