/*
 * Decides from each collection's figures whether a process has many pinned objects. The collector's threads call
 * this, one collection at a time. A zeroed structure is a process without pins.
 */
#pragma once

#include <stdbool.h>
#include <stdint.h>

struct collection {
    uint32_t pinned_objects; /* in the generations that it collected; a background collection counts none */
    uint32_t handles;        /* of every kind and generation */
    bool is_full_and_blocking;
};

struct pins {
    bool are_many;
    uint32_t other_handles;     /* the fewest handles beside the pinned ones, since the pins became many */
    uint32_t quiet_collections; /* since one showed that the pins are gone */
    uint32_t quiet_needed;
};

void pins_update(struct pins *pins, const struct collection *collection);
