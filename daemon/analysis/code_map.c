#include "analysis/code_map.h"

#include "common/base.h"
#include "common/id_map.h"

static const struct method_body *method_of(const struct entry *entry)
{
    return entry_body(entry);
}

static int by_address(const void *left, const void *right)
{
    uint64_t a = method_of(*(const struct entry *const *)left)->address;
    uint64_t b = method_of(*(const struct entry *const *)right)->address;
    return (a > b) - (a < b);
}

/* Two methods overlap only if an unload was lost, and then the later one is right. */
static void drop_overwritten(struct entries *map)
{
    size_t kept = 0;
    for (size_t i = 0; i < map->count; i++) {
        const struct entry *entry = map->items[i], *before = kept ? map->items[kept - 1] : NULL;
        if (!before || method_of(entry)->address - method_of(before)->address >= method_of(before)->size)
            map->items[kept++] = entry;
        else if (entry->end_ns > before->end_ns)
            map->items[kept - 1] = entry;
    }
    map->count = kept;
}

struct entries code_map_at(const struct journals_copy *journals, uint64_t time_ns)
{
    AUTO_ENTRIES struct entries history = journals_select(
        journals, ENTRY_BIT(METHOD) | ENTRY_BIT(LISTED_METHOD) | ENTRY_BIT(METHOD_UNLOAD) | ENTRY_BIT(MODULE_UNLOAD));
    CLEANUP(id_map_clear) struct id_map settled_addresses = { 0 };
    CLEANUP(id_map_clear) struct id_map unloaded_modules = { 0 };
    struct entries map = { 0 };

    /* Backwards: the last word on an address is the one that counts. */
    for (size_t i = history.count; i-- > 0;) {
        const struct entry *entry = history.items[i];
        if (entry->end_ns > time_ns)
            continue;
        if (entry->kind != ENTRY_METHOD && entry->kind != ENTRY_LISTED_METHOD) {
            id_map_add(entry->kind == ENTRY_METHOD_UNLOAD ? &settled_addresses : &unloaded_modules,
                       ((const struct unload_body *)entry_body(entry))->key, SIZE_MAX);
            continue;
        }
        const struct method_body *method = method_of(entry);
        if (!id_map_find(&settled_addresses, method->address) && !id_map_find(&unloaded_modules, method->module_serial))
            APPEND(map.items, map.count, entry);
        id_map_add(&settled_addresses, method->address, SIZE_MAX);
    }
    if (map.count)
        qsort(map.items, map.count, sizeof *map.items, by_address);
    drop_overwritten(&map);
    return map;
}

static int holds(const void *address, const void *item)
{
    const struct method_body *method = method_of(*(const struct entry *const *)item);
    uint64_t wanted = *(const uint64_t *)address;
    return wanted < method->address ? -1 : wanted - method->address >= method->size;
}

const struct entry *code_map_find(const struct entries *map, uint64_t address)
{
    const struct entry **found = map->count ? bsearch(&address, map->items, map->count, sizeof *found, holds) : NULL;
    return found ? *found : NULL;
}
