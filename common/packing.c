#include "common/packing.h"

#include "common/base.h"

/* Both forms are a list of the columns that are not all zero. Each item starts with a 1, and a 0 ends the list.
 *
 *     of a row:   1 | index | value
 *     of a page:  1 | index | least | shift | width | code of row 0 | code of row 1 | ...
 *
 * The code 0 is a zero, and any other stands for least + ((code - 1) << shift). A gauge that is seldom read, or that
 * moves in whole pages of memory, thus stays narrow. Codes have one width, so any row can be read without the others.
 */
#define INDEX_BITS 7

_Static_assert(PACKED_MAX_COLUMNS <= 1 << INDEX_BITS, "an index has to fit");

static void put_index(struct bit_writer *writer, size_t column)
{
    bits_put(writer, column << 1 | 1, 1 + INDEX_BITS);
}

void pack_row(struct bit_writer *writer, const uint64_t *row, size_t columns)
{
    for (size_t column = 0; column < columns; column++)
        if (row[column]) {
            put_index(writer, column);
            bits_put_sized(writer, row[column]);
        }
    bits_put(writer, 0, 1);
}

void unpack_row(struct bit_reader reader, uint64_t *row)
{
    while (bits_take(&reader, 1)) {
        size_t column = bits_take(&reader, INDEX_BITS);
        row[column] = bits_take_sized(&reader);
    }
}

static void pack_column(struct bit_writer *writer, const uint64_t *cells, size_t stride)
{
    uint64_t least = UINT64_MAX, most = 0, varying = 0;
    for (size_t row = 0; row < PACKED_PAGE_ROWS; row++) {
        least = MIN(least, cells[row * stride] ?: UINT64_MAX);
        most = MAX(most, cells[row * stride]);
    }
    for (size_t row = 0; row < PACKED_PAGE_ROWS; row++)
        varying |= minus_or_zero(cells[row * stride], least);
    unsigned shift = varying ? (unsigned)__builtin_ctzll(varying) : 0;
    unsigned width = bits_needed(((most - least) >> shift) + 1);

    bits_put_sized(writer, least);
    bits_put(writer, shift, WIDTH_BITS);
    bits_put(writer, width - 1, WIDTH_BITS);
    for (size_t row = 0; row < PACKED_PAGE_ROWS; row++)
        bits_put(writer, cells[row * stride] ? ((cells[row * stride] - least) >> shift) + 1 : 0, width);
}

void pack_page(struct bit_writer *writer, const uint64_t *cells, size_t columns)
{
    for (size_t column = 0; column < columns; column++) {
        uint64_t any = 0;
#pragma GCC unroll 20
        for (size_t row = 0; row < PACKED_PAGE_ROWS; row++)
            any |= cells[row * columns + column];
        if (any) {
            put_index(writer, column);
            pack_column(writer, cells + column, columns);
        }
    }
    bits_put(writer, 0, 1);
}

void unpack_page(struct bit_reader reader, uint64_t *cells, size_t columns, size_t from, size_t to)
{
    while (bits_take(&reader, 1)) {
        size_t column = bits_take(&reader, INDEX_BITS);
        uint64_t least = bits_take_sized(&reader), shift = bits_take(&reader, WIDTH_BITS);
        unsigned width = (unsigned)bits_take(&reader, WIDTH_BITS) + 1;
        reader.position += from * width;
        for (size_t row = from; row < to; row++) {
            uint64_t code = bits_take(&reader, width);
            cells[row * columns + column] = code ? least + ((code - 1) << shift) : 0;
        }
        reader.position += (PACKED_PAGE_ROWS - to) * width;
    }
}
