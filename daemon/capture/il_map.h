/* Reads the map from a method's native code to its IL, as a rundown sends it just before the method. The process writes
 * it, so none of it is trusted. The payload is borrowed. Any thread may call these.
 *
 *     u64 method, u64 version of its code, u8 region, u16 count, count u32 IL offsets, count u32 native offsets
 */
#pragma once

#include "common/cursor.h"

uint64_t il_map_method(struct cursor payload);

/* From `start` up to `end`. It can span statements: an optimising C# compiler leaves a value on the stack from one to
 * the next, and the runtime maps only offsets at which the stack is empty. */
struct il_range {
    uint32_t start, end;
};

/* False if the code at that offset stands for no IL, as a prolog does. */
bool il_map_find(struct cursor payload, uint32_t native_offset, struct il_range *ret);
