/* What the detail views have in common. A view runs on the thread that runs its query, and reads only the
 * detail, which never changes. The caller owns each JSON value that is returned. */
#pragma once

#include "api/process_json.h"
#include "api/routes.h"

#define AUTO_TOPK CLEANUP(topk_clear)

extern const struct parameter time_from, time_to, time_at;

#define DETAIL_VIEW(name) .path = VIEW_PATH(name), .freshness = FRESH_PER_SNAPSHOT, .wants_detail = true

/* The object that a view's answer starts from. `logs` has a bit for each journal that it draws on. */
json_t *view_json(const struct detail *detail, unsigned logs);
#define LOADER_LOG_BITS ((1U << LOADER_LOGS) - 1)

/* Whether one of those journals has lost entries. */
bool view_has_evicted(const struct detail *detail, unsigned logs);

/* Whether the table has had to sum some names under "others". */
static inline bool topk_is_cut(const struct topk *table)
{
    return table->others[0] != 0;
}

/* Each returns the rows that the query asks for, and describes their page in the view. `is_cut` says that rows have
 * made room for others. The second takes over an array of all the rows, and is for tables that are always short. */
json_t *view_list(const struct query *query, json_t *view, const struct table *table, struct rows rows, bool is_cut);
json_t *view_list_array(const struct query *query, json_t *view, const struct table *table, json_t *all, bool is_cut);

void view_note_page(const struct query *query, json_t *view, const struct table *table, struct page page, bool is_cut);

/* The entries have to outlive the rows. */
#define ENTRY_ROWS(entries, render, with)                                                                              \
    ((struct rows){ (entries).items, (entries).count, sizeof(void *), (render), (with), 0 })

static inline const struct entry *row_entry(const void *item)
{
    return *(const struct entry *const *)item;
}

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

/* The size of the whole heap after a collection, or null. */
json_t *heap_bytes_json(const struct collection_body *collection);
