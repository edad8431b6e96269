/* Checked reading of outside bytes. A read past the end gives zeros and sets `overrun`, so one test at the end will do.
 *
 * A cursor borrows its bytes, and what it returns points into them. It is a plain value, so a copy reads on by itself,
 * on any thread.
 */
#pragma once

#include "common/text.h"

#include <endian.h>

_Static_assert(__BYTE_ORDER == __LITTLE_ENDIAN, "traces are read in the host's byte order");

struct cursor {
    const uint8_t *data;
    size_t size;
    size_t offset; /* never passes size */
    bool overrun;
};

static inline struct cursor cursor_over(const void *data, size_t size)
{
    return (struct cursor){ .data = data, .size = size };
}

static inline size_t cursor_left(const struct cursor *c)
{
    return c->size - c->offset;
}

/* NULL if fewer bytes are left. */
static inline const uint8_t *cursor_take(struct cursor *c, size_t size)
{
    if (size > cursor_left(c)) {
        c->overrun = true;
        c->offset = c->size;
        return NULL;
    }
    c->offset += size;
    return c->data + c->offset - size;
}

/* Little-endian, of at most 8 bytes. */
static inline uint64_t cursor_uint(struct cursor *c, size_t size)
{
    uint64_t value = 0;
    const uint8_t *bytes = cursor_take(c, size);
    if (bytes)
        memcpy(&value, bytes, size);
    return value;
}

static inline uint16_t cursor_u16(struct cursor *c)
{
    return (uint16_t)cursor_uint(c, 2);
}

static inline uint32_t cursor_u32(struct cursor *c)
{
    return (uint32_t)cursor_uint(c, 4);
}

static inline uint64_t cursor_u64(struct cursor *c)
{
    return cursor_uint(c, 8);
}

static inline uint32_t cursor_be32(struct cursor *c)
{
    return be32toh(cursor_u32(c));
}

static inline uint64_t cursor_be64(struct cursor *c)
{
    return be64toh(cursor_u64(c));
}

/* Takes `size` bytes of text and a terminator of `unit` bytes. */
static inline struct raw_text cursor_terminated(struct cursor *c, size_t size, size_t unit)
{
    const uint8_t *text = cursor_take(c, size + unit);
    return (struct raw_text){ .data = text, .size = text ? (uint32_t)size : 0, .is_utf16 = unit == 2 };
}

static inline struct raw_text cursor_utf8(struct cursor *c)
{
    return cursor_terminated(c, strnlen((const char *)c->data + c->offset, cursor_left(c)), 1);
}

static inline struct raw_text cursor_utf16(struct cursor *c)
{
    const uint8_t *text = c->data + c->offset;
    size_t size = 0, left = cursor_left(c);

    for (uint16_t units __attribute__((vector_size(16))); size + sizeof units <= left; size += sizeof units) {
        memcpy(&units, text + size, sizeof units);
        uint64_t zeros __attribute__((vector_size(16))) = (__typeof__(zeros))(units == 0);
        if (zeros[0] | zeros[1]) {
            size += (size_t)(zeros[0] ? __builtin_ctzll(zeros[0]) : 64 + __builtin_ctzll(zeros[1])) / 8;
            return cursor_terminated(c, size, 2);
        }
    }
    while (size + 2 <= left && (text[size] | text[size + 1]))
        size += 2;
    return cursor_terminated(c, size, 2);
}
