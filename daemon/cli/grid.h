/* Text in aligned columns, for standard output. The caller owns the struct, and calls these on the main thread. */
#pragma once

#include "common/base.h"

/* Set the first, and zero the rest. */
struct grid {
    const char *alignments; /* 'l' or 'r' for each column */
    char **cells;           /* owned; row by row */
    size_t count;
};

/* Fills the next cell. The text may come from a traced program. */
void grid_add(struct grid *grid, const char *text);

/* Prints the rows, which must be full, and frees them. */
void grid_finish(struct grid *grid);
