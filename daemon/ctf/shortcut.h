/* The usual form of an event's header and contexts as one block, read with five loads and no loop.
 *
 * LTTng's header is an id and a variant, whose first choice serves all but one event in thousands. Where that path and
 * the contexts after it lie at fixed offsets, the plan need only be run for the rest.
 * It is a plain value inside a stream's class, and is used on the reader's thread. */
#pragma once

#include "ctf/plan.h"

#include <string.h>

struct ctf_probe {
    uint32_t byte, shift;
    uint64_t mask; /* 0 if the stream lacks the field */
};

struct ctf_shortcut {
    uint64_t bits;     /* whole bytes */
    uint64_t id_limit; /* it holds for ids below this; 0 if the stream has no shortcut */
    struct ctf_probe probes[SLOT_PID_NS + 1];
};

struct ctf_shortcut ctf_shortcut_of(const struct ctf_plan *event_header);

static inline uint64_t ctf_shortcut_read(const struct ctf_shortcut *shortcut, enum ctf_slot slot, const uint8_t *event)
{
    const struct ctf_probe *probe = &shortcut->probes[slot];
    uint64_t value;
    memcpy(&value, event + probe->byte, sizeof value);
    return value >> probe->shift & probe->mask;
}
