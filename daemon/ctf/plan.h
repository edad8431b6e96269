/* A plan walks the bytes of a type and captures the few integers that matter. It is compiled once per class.
 *
 * Neighbouring fixed-size fields fuse into one block with one bounds check, so on x86 a usual event is a handful of
 * steps: header, contexts, and a block or a string for each run of its fields.
 * A plan belongs to its trace, and runs on the reader's thread. */
#pragma once

#include "common/base.h"
#include "ctf/type.h"

/* A capture loads 8 bytes at once, so this many must be readable past the end of the data. */
#define CTF_SLACK 8

/* Where captured values land. Slots past the named ones hold sequence lengths and variant selectors. */
enum ctf_slot {
    SLOT_ID,
    SLOT_TIME,
    SLOT_PID,
    SLOT_TID,
    SLOT_PID_NS,
    SLOT_MAGIC,
    SLOT_INSTANCE,
    SLOT_CPU,
    SLOT_END_TIME,
    SLOT_CONTENT_BITS,
    SLOT_PACKET_BITS,
    SLOT_SEQUENCE,
    SLOT_DISCARDED,
    SLOT_FIRST_SPARE,
    SLOT_COUNT = 64
};

/* "Capture the integer of this role into this slot." A list ends with ROLE_NONE. */
struct ctf_role_slot {
    enum ctf_role role;
    enum ctf_slot slot;
};

/* One of the types that a plan walks in turn. A null type is passed over. */
struct ctf_part {
    const struct ctf_type *type;
    const struct ctf_role_slot *slots; /* may be NULL */
};

struct ctf_capture {
    uint64_t offset_bits; /* within the block */
    uint64_t mask;
    uint64_t update_mask; /* narrower than 64 bits only for a timestamp, which carries just its low bits */
    uint32_t slot;
};

struct ctf_plan {
    struct ctf_step *steps; /* owned */
    size_t step_count;
    uint64_t captured_slots; /* a bit for each named slot that it can fill */
};

struct ctf_choice {
    uint64_t low, high;
    struct ctf_plan plan;
};

struct ctf_step {
    enum { STEP_BLOCK, STEP_STRING, STEP_SEQUENCE, STEP_REPEAT, STEP_VARIANT } op;
    uint32_t slot; /* holds the count or the selector; SLOT_COUNT for a repeat of fixed length */
    uint64_t align_mask;
    uint64_t size; /* block: bits; sequence: bits per element; repeat: fixed length */
    struct ctf_capture *captures;
    size_t capture_count;
    struct ctf_choice *choices; /* a repeat's only choice is its element */
    size_t choice_count;
};

/* `budget` counts down the fields compiled for one trace: nested aliases can double a type at each level. */
bool ctf_plan_compile(const struct ctf_part *parts, size_t part_count, size_t *budget, struct ctf_plan *ret,
                      struct error *error);
void ctf_plan_clear(struct ctf_plan *plan);

static inline bool ctf_plan_captures(const struct ctf_plan *plan, enum ctf_slot slot)
{
    return plan->captured_slots >> slot & 1;
}

#define CTF_MALFORMED UINT64_MAX

/* Positions are in bits from the packet's start. Returns the position after the walk, or CTF_MALFORMED. */
uint64_t ctf_plan_run(const struct ctf_plan *plan, const uint8_t *packet, uint64_t position, uint64_t end,
                      uint64_t slots[SLOT_COUNT]);
