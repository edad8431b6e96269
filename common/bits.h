/* Numbers of any width from 1 to 64 bits, laid end to end in 64-bit words. Nothing is checked, so it is only for bits
 * that this program has written itself. A cursor borrows its words. */
#pragma once

#include <stddef.h>
#include <stdint.h>

#define WORD_BITS 64
#define WIDTH_BITS 6

/* The words ahead of it need not be zeroed. */
struct bit_writer {
    uint64_t *words;
    size_t position;
};

struct bit_reader {
    const uint64_t *words;
    size_t position;
};

static inline unsigned bits_needed(uint64_t value)
{
    return value ? WORD_BITS - (unsigned)__builtin_clzll(value) : 0;
}

static inline size_t words_for(size_t bits)
{
    return (bits + WORD_BITS - 1) / WORD_BITS;
}

/* The value has to fit. */
static inline void bits_put(struct bit_writer *writer, uint64_t value, unsigned width)
{
    uint64_t *word = writer->words + writer->position / WORD_BITS;
    unsigned used = writer->position % WORD_BITS;
    word[0] = used ? word[0] | value << used : value;
    if (used && used + width > WORD_BITS)
        word[1] = value >> (WORD_BITS - used);
    writer->position += width;
}

static inline uint64_t bits_take(struct bit_reader *reader, unsigned width)
{
    const uint64_t *word = reader->words + reader->position / WORD_BITS;
    unsigned used = reader->position % WORD_BITS;
    uint64_t value = word[0] >> used;
    if (used && used + width > WORD_BITS)
        value |= word[1] << (WORD_BITS - used);
    reader->position += width;
    return value & UINT64_MAX >> (WORD_BITS - width);
}

/* A number after its own width. */
static inline void bits_put_sized(struct bit_writer *writer, uint64_t value)
{
    unsigned width = bits_needed(value | 1);
    bits_put(writer, width - 1, WIDTH_BITS);
    bits_put(writer, value, width);
}

static inline uint64_t bits_take_sized(struct bit_reader *reader)
{
    return bits_take(reader, (unsigned)bits_take(reader, WIDTH_BITS) + 1);
}
