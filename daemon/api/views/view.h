/* What the detail views have in common. A view runs on the thread that runs its query, and reads only the
 * detail, which never changes. The caller owns each JSON value that is returned. */
#pragma once

#include "api/process_json.h"
#include "api/routes.h"

#define AUTO_TOPK CLEANUP(topk_clear)

extern const struct parameter list_offset, list_limit, time_from, time_to, time_at;

#define DETAIL_VIEW(name) .path = VIEW_PATH(name), .freshness = FRESH_PER_SNAPSHOT, .wants_detail = true

/* The part of a list that the query asks for. */
struct slice {
    size_t first, end, total;
};

struct slice slice_of(const struct query *query, size_t total);
json_t *slice_json(struct slice slice);

/* The object that a view's answer starts from. `logs` has a bit for each journal that it draws on. */
json_t *view_json(const struct detail *detail, unsigned logs);
#define LOADER_LOG_BITS ((1U << LOADER_LOGS) - 1)

/* Adds the fields of `more`, which it takes over, and answers. */
void reply_view(struct query *query, json_t *view, json_t *more);

/* Says in the view's `needs_profile` what a part of it needs. */
void view_note_lack(json_t *view, const char *part, enum aspect aspect);

/* Whether a part of the view has its events. If not, it notes the lack. */
bool view_has(const struct detail *detail, json_t *view, const char *part, enum aspect aspect);

json_t *total_json(const struct detail *detail, enum figure figure);
uint64_t total_of(const struct detail *detail, enum figure figure);
json_t *event_time_json(const struct detail *detail, uint64_t time_ns);

/* The parameter's Unix time on the process's own clock. */
uint64_t event_time_argument(const struct query *query, const struct parameter *parameter, uint64_t if_absent);

/* Takes over the text. */
json_t *taken_text_json(char *text);

json_t *percentiles_json(const struct histogram *histogram);
json_t *ratio_json(double part, double whole); /* null for a whole of 0 */

/* An ENTRY_METHOD. */
json_t *method_json(const struct detail *detail, const struct entry *entry);
