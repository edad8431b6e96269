/* Writes one process as a line of a checkpoint, and reads it back. The keys belong to the file's format, so they stay
 * when the code's names change. It keeps no state: any thread may call it, and what it returns is the caller's. */
#pragma once

#include "alerts/rules/judge.h"
#include "store/codec.h"
#include "tracker/detail.h"

/* Rows of figures are stored by column. A file names its columns, so figures can be added or reordered. */
struct columns {
    enum figure figures[SERIES_MAX_COLUMNS]; /* FIGURE_COUNT for one that is unknown here */
    size_t count;
};

void code_columns(const struct codec *codec, struct columns *columns);

json_t *process_line_write(const struct detail *detail);

/* NULL if the line is not a process. Its verdicts are private and all inactive: the alerts say which are not. */
struct saved_process *process_line_read(json_t *line, const struct columns *columns, const struct policy *policy);
