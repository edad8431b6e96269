#include "pins.h"

#include <sys/param.h>

enum {
    /* A verbose collector spends up to half a microsecond on each pin, so fewer add at most 0.25 ms to a pause. */
    MANY_PINS = 500,
    FEW_PINS = MANY_PINS / 2,

    /* Pins that keep coming back cost one long pause each time, so each time they must stay away for longer. */
    FIRST_QUIET_NEEDED = 3,
    QUIET_GROWTH = 8,
    MAX_QUIET_NEEDED = 10000,
};

static void note_many(struct pins *pins, const struct collection *collection)
{
    if (!pins->are_many) {
        pins->are_many = true;
        pins->other_handles = UINT32_MAX;
        pins->quiet_needed = MIN(MAX(pins->quiet_needed * QUIET_GROWTH, FIRST_QUIET_NEEDED), MAX_QUIET_NEEDED);
    }
    uint32_t other_handles = collection->handles - MIN(collection->pinned_objects, collection->handles);
    pins->other_handles = MIN(pins->other_handles, other_handles);
}

/*
 * Few pins in a young or background collection prove nothing, since the others may have grown old. A service may never
 * have a full, blocking one, so it also counts that as many handles have gone as were pinned.
 */
static bool shows_pins_are_gone(const struct pins *pins, const struct collection *collection)
{
    return collection->is_full_and_blocking || collection->handles < (uint64_t)pins->other_handles + FEW_PINS;
}

void pins_update(struct pins *pins, const struct collection *collection)
{
    if (collection->pinned_objects >= MANY_PINS)
        note_many(pins, collection);
    if (!pins->are_many)
        return;

    if (collection->pinned_objects >= FEW_PINS)
        pins->quiet_collections = 0;
    else if (pins->quiet_collections > 0 || shows_pins_are_gone(pins, collection))
        pins->quiet_collections++;
    pins->are_many = pins->quiet_collections < pins->quiet_needed;
}
