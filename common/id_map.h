/* A map from 64-bit ids to 64-bit values, with a ceiling. The id 0 is never in it. A zeroed struct is empty.
 *
 * The map owns its slots until id_map_clear(). It has no lock, so one thread uses it at a time.
 */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

struct id_slot {
    uint64_t id, value;
};

struct id_map {
    struct id_slot *slots; /* owned; open addressing */
    size_t capacity, count;
};

/* The id's value, or NULL. Valid until the map changes. */
uint64_t *id_map_find(const struct id_map *map, uint64_t id);

/* The same, after adding the id with the value 0 if it is new. NULL if there is no room. */
uint64_t *id_map_add(struct id_map *map, uint64_t id, size_t max_count);

bool id_map_take(struct id_map *map, uint64_t id, uint64_t *ret_value);
void id_map_clear(struct id_map *map);

static inline size_t id_map_bytes(const struct id_map *map)
{
    return map->capacity * sizeof *map->slots;
}
