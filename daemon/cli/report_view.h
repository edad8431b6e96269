/* `report --view`: asks one of the API's views about one process of a recording, and prints its reply. The caller owns
 * the struct, zeroed at first, and calls these on the main thread. */
#pragma once

#include "api/query.h"

struct report_view {
    struct query query;
    char *text; /* owned; the arguments point into it */
};

/* From NAME[?QUERY]. Comes before the reading, so that a slip is told at once. */
bool report_view_parse(struct report_view *view, const struct api *api, const char *text, struct error *error);
void report_view_clear(struct report_view *view);

/* `wanted` is a pid, name or id, or NULL for the only process. Returns the exit status. */
int report_view_print(struct report_view *view, const struct roster *roster, const char *wanted);
