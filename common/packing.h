/* Packs rows of counters without loss, either one row or a page of them. Most counters are zero, and the others move
 * within a narrow range. It keeps no state, and the caller owns all memory. */
#pragma once

#include "common/bits.h"

#define PACKED_PAGE_ROWS 20
#define PACKED_MAX_COLUMNS 128

/* Each cell or column has its index and its widths besides its numbers. */
#define PACKED_ROW_MAX_BITS (PACKED_MAX_COLUMNS * (WORD_BITS + 14) + 1)
#define PACKED_PAGE_MAX_BITS (PACKED_MAX_COLUMNS * ((PACKED_PAGE_ROWS + 1) * (WORD_BITS + 1) + 28) + 1)

void pack_row(struct bit_writer *writer, const uint64_t *row, size_t columns);
void unpack_row(struct bit_reader reader, uint64_t *row); /* into a zeroed row */

/* The cells are PACKED_PAGE_ROWS rows, one after the other. */
void pack_page(struct bit_writer *writer, const uint64_t *cells, size_t columns);

/* Only the rows in [from, to), into their places among zeroed cells. */
void unpack_page(struct bit_reader reader, uint64_t *cells, size_t columns, size_t from, size_t to);
