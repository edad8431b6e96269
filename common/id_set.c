#include "common/id_set.h"

#include "common/base.h"
#include "common/hash.h"

static uint64_t *slot_of(const struct id_set *set, uint64_t id)
{
    size_t at = hash_bytes(&id, sizeof id) & (set->capacity - 1);
    while (set->slots[at] && set->slots[at] != id)
        at = (at + 1) & (set->capacity - 1);
    return &set->slots[at];
}

static void grow(struct id_set *set)
{
    struct id_set larger = { .capacity = MAX(256, 2 * set->capacity), .count = set->count };
    larger.slots = must_zalloc(larger.capacity * sizeof *larger.slots);
    for (size_t i = 0; i < set->capacity; i++)
        if (set->slots[i])
            *slot_of(&larger, set->slots[i]) = set->slots[i];
    free(set->slots);
    *set = larger;
}

enum id_set_result id_set_add(struct id_set *set, uint64_t id, size_t max_count)
{
    if (4 * set->count >= 3 * set->capacity)
        grow(set);
    uint64_t *slot = slot_of(set, id);
    if (*slot == id)
        return ID_KNOWN;
    if (set->count >= max_count)
        return ID_NO_ROOM;
    *slot = id;
    set->count++;
    return ID_ADDED;
}

void id_set_clear(struct id_set *set)
{
    free(set->slots);
    *set = (struct id_set){ 0 };
}
