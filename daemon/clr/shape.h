/* EventPipe does not describe the fields of the runtime's events, so a row of the event table gives their shape: the
 * types in their order, up to the last field that is read, and the name of each that is read.
 *
 *     "u64 MethodID, u64, u32, u32 MethodILSize, utf16 MethodName"
 *
 * The types are u8, u16, u32, u64, f64, ptr, utf16 and utf8. There is no padding, and later versions only append. A
 * shape compiles to the fields and marks of ctf/fields.h, so one decoder reads both formats. Nothing here has state. */
#pragma once

#include "common/cursor.h"
#include "ctf/fields.h"

/* A run of numbers ends with a string, but for the last. A string's terminator starts the next run. */
struct clr_shape {
    uint8_t string_count;
    bool is_utf16; /* all strings of one shape are alike */
    uint8_t fixed_sizes[CTF_MAX_RUNS];
};

/* Finds the field for each name, up to `count` or a NULL. False if one is missing, or the text is no shape. */
bool clr_shape_compile(const char *text, unsigned pointer_size, const char *const *names, size_t count,
                       struct clr_shape *ret, struct ctf_field *ret_fields);

/* False if the payload is too short. */
bool clr_shape_walk(const struct clr_shape *shape, const void *bytes, size_t size, struct ctf_marks *ret);
