#include "capture/il_map.h"

#include "common/base.h"

#define CUT_AT_ENTRIES 7000             /* the runtime leaves out the rest, to fit an event */
#define FIRST_SPECIAL_OFFSET 0xFFFFFFFD /* for an epilog, a prolog, and code without IL */

uint64_t il_map_method(struct cursor payload)
{
    return cursor_u64(&payload);
}

static uint32_t next_il_offset(struct cursor il_offsets, size_t count, uint32_t after)
{
    uint32_t next = UINT32_MAX;
    for (size_t i = 0; i < count; i++) {
        uint32_t il_offset = cursor_u32(&il_offsets);
        if (il_offset > after)
            next = MIN(next, il_offset);
    }
    return next;
}

bool il_map_find(struct cursor payload, uint32_t native_offset, struct il_range *ret)
{
    cursor_take(&payload, 17);
    size_t count = cursor_u16(&payload);
    struct cursor il_offsets = payload, native_offsets = payload;
    cursor_take(&native_offsets, 4 * count);

    /* An entry lasts until the next in the native code, and they come in any order. Of several that start together, all
     * but the last are empty, and one that has IL says more than one that has none. */
    uint32_t best_start = 0, best = UINT32_MAX;
    for (size_t i = 0; i < count; i++) {
        uint32_t il_offset = cursor_u32(&il_offsets), start = cursor_u32(&native_offsets);
        if (start > native_offset || start < best_start || (start == best_start && il_offset >= FIRST_SPECIAL_OFFSET))
            continue;
        best_start = start;
        best = il_offset;
    }
    *ret = (struct il_range){ best, next_il_offset(payload, count, best) };
    return best < FIRST_SPECIAL_OFFSET && count < CUT_AT_ENTRIES && !native_offsets.overrun;
}
