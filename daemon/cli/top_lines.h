/* What `clrwatch top` shows, as lines that are safe for a terminal.
 *
 * They know nothing of curses, so the screen and the plain table show the same. The caller owns the lines until
 * top_lines_clear(). Fetching blocks, on the main thread.
 */
#pragma once

#include "cli/client.h"

enum line_style { STYLE_PLAIN, STYLE_HEADING, STYLE_ALARM };

struct top_lines {
    struct top_line {
        char *text; /* owned */
        enum line_style style;
    } * items;
    size_t count;
};

struct top_column {
    const char *heading, *figure;
    enum { AS_RATE, AS_PERCENT, AS_MEGABYTES, AS_LEVEL, AS_LEVEL_MEGABYTES } scale;
};
extern const struct top_column top_columns[];
extern const size_t top_column_count;

/* `limit` is of processes, and `width` of characters; each is 0 for all. Columns that do not fit are left out, but
 * never the one sorted by. On failure, the one line says why. */
bool top_lines_fetch(struct top_lines *lines, struct api_client *client, size_t sort_column, size_t limit, size_t width,
                     bool shows_exited);
void top_lines_clear(struct top_lines *lines);
