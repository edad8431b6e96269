#include "cli/grid.h"

#include "common/text.h"

#include <wchar.h>

#define GAP 2

void grid_add(struct grid *grid, const char *text)
{
    APPEND(grid->cells, grid->count, text_printable(text));
}

/* In the terminal's cells, of which a character can take none or two. */
static int width_of(const char *text)
{
    size_t size = strlen(text) + 1;
    AUTO_FREE wchar_t *characters = must_zalloc(size * sizeof *characters);
    mbstowcs(characters, text, size);
    int width = wcswidth(characters, size);
    return width < 0 ? (int)wcslen(characters) : width;
}

void grid_finish(struct grid *grid)
{
    size_t per_row = strlen(grid->alignments);
    AUTO_FREE int *widths = must_zalloc(per_row * sizeof *widths);
    for (size_t i = 0; i < grid->count; i++)
        widths[i % per_row] = MAX(widths[i % per_row], width_of(grid->cells[i]));

    int spaces = 0; /* held back, so that no line ends with any */
    for (size_t i = 0; i < grid->count; i++) {
        AUTO_FREE char *cell = grid->cells[i];
        size_t column = i % per_row;
        int padding = widths[column] - width_of(cell);
        bool is_right = grid->alignments[column] == 'r';
        if (*cell) {
            printf("%*s%s", spaces + (is_right ? padding : 0), "", cell);
            spaces = (is_right ? 0 : padding) + GAP;
        } else {
            spaces += padding + GAP;
        }
        if (column == per_row - 1) {
            putchar('\n');
            spaces = 0;
        }
    }
    free(grid->cells);
}
