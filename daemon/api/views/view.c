#include "api/views/view.h"

const struct parameter time_from = { "from", PARAMETER_TIME, NULL, 0, 0, NULL, "Only what ends at or after this." };
const struct parameter time_to = { "to", PARAMETER_TIME, NULL, 0, 0, NULL, "Only what starts at or before this." };
const struct parameter time_at = { "at", PARAMETER_TIME, NULL, 0, 0, NULL, "As it was at this time. By default, now." };

static uint64_t entries_evicted(const struct detail *detail, unsigned logs)
{
    uint64_t evicted = 0;
    for (enum log log = 0; log < LOG_COUNT; log++)
        evicted += logs >> log & 1 ? detail->journals.logs[log].records_evicted : 0;
    return evicted;
}

bool view_has_evicted(const struct detail *detail, unsigned logs)
{
    return entries_evicted(detail, logs) != 0;
}

static unsigned missing_from(const struct detail *detail, bool is_cut)
{
    const struct process_view *view = &detail->view;
    return (is_cut ? MISSING_EVICTED : 0) | (detail->lacks_start ? MISSING_RESTART : 0) |
           (view->summary->identity.seen_from_start ? 0 : MISSING_START) |
           (view_is_complete(view, &view->summary->history.totals, view->now_ns) ? 0 : MISSING_EVENTS);
}

json_t *view_json(const struct detail *detail, unsigned logs)
{
    /* clang-format off */
    return json_pack("{s:s, s:b, s:o, s:o, s:{}, s:{}}",
        "process_id", detail->view.summary->identity.id,
        "complete", detail_is_whole(detail),
        "missing", missing_json(missing_from(detail, view_has_evicted(detail, logs))),
        "entries_evicted", json_count(entries_evicted(detail, logs)),
        "needs_profile",
        "pages");
    /* clang-format on */
}

void view_note_page(const struct query *query, json_t *view, const struct table *table, struct page page, bool is_cut)
{
    page.missing = missing_from(query->detail, is_cut);
    json_object_set_new(json_object_get(view, "pages"), table->name, page_json(&page));
    if (table == query_table(query))
        json_object_set_new(view, "page", page_json(&page));
}

json_t *view_list(const struct query *query, json_t *view, const struct table *table, struct rows rows, bool is_cut)
{
    struct table_request request = query_table_request(query, table);
    CLEANUP(selection_clear) struct selection selection = table_select(table, &request, &rows);
    view_note_page(query, view, table, selection.page, is_cut);
    json_t *list = json_array();
    for (size_t i = selection.page.first; i < selection.page.end; i++)
        json_array_append_new(list, row_json(&rows, selection.indexes[i]));
    return list;
}

static json_t *same_json(const void *context, const void *item)
{
    (void)context;
    return json_incref(*(json_t *const *)item);
}

json_t *view_list_array(const struct query *query, json_t *view, const struct table *table, json_t *all, bool is_cut)
{
    size_t count = json_array_size(all);
    AUTO_FREE json_t **items = must_zalloc(count * sizeof(void *));
    for (size_t i = 0; i < count; i++)
        items[i] = json_array_get(all, i);
    json_t *list =
        view_list(query, view, table, (struct rows){ items, count, sizeof(void *), same_json, NULL, 0 }, is_cut);
    json_decref(all);
    return list;
}

void reply_view(struct query *query, json_t *view, json_t *more)
{
    json_object_update_new(view, more);
    reply_json(query, view);
}

void view_note_lack(json_t *view, const char *part, enum aspect aspect)
{
    json_object_set_new(json_object_get(view, "needs_profile"), part,
                        json_string(profile_name(aspect_profile(aspect))));
}

bool view_has(const struct detail *detail, json_t *view, const char *part, enum aspect aspect)
{
    bool has = coverage_has(&detail->view.summary->coverage, aspect);
    if (!has)
        view_note_lack(view, part, aspect);
    return has;
}

json_t *total_json(const struct detail *detail, enum figure figure)
{
    return figure_json(&detail->view, &detail->view.summary->history.totals, figure);
}

uint64_t total_of(const struct detail *detail, enum figure figure)
{
    return figure_amount(&detail->view.summary->history.totals, figure);
}

json_t *event_time_json(const struct detail *detail, uint64_t time_ns)
{
    return json_time(time_ns + detail->view.summary->identity.clock_offset_ns);
}

uint64_t event_time_argument(const struct query *query, const struct parameter *parameter, uint64_t if_absent)
{
    struct argument argument = query_argument(query, parameter);
    /* Times are shown cut to microseconds, and such a time should select what it was shown for. */
    uint64_t slack_ns = parameter == &time_from ? 0 : MICROSECOND - 1;
    return argument.text ? minus_or_zero(argument.number + slack_ns, query->process->summary->identity.clock_offset_ns)
                         : if_absent;
}

json_t *taken_text_json(char *text)
{
    json_t *json = json_text(text);
    free(text);
    return json;
}

json_t *percentiles_json(const struct histogram *histogram)
{
    uint64_t count = histogram_count_up_to(histogram, UINT64_MAX);
    return json_pack("{s:o, s:o, s:o, s:o, s:o}", "count", json_count(count), "p50_seconds",
                     json_if(count, json_seconds(histogram_quantile_ns(histogram, 0.5))), "p90_seconds",
                     json_if(count, json_seconds(histogram_quantile_ns(histogram, 0.9))), "p99_seconds",
                     json_if(count, json_seconds(histogram_quantile_ns(histogram, 0.99))), "max_seconds",
                     json_if(count, json_seconds(histogram->max_ns)));
}

json_t *ratio_json(double part, double whole)
{
    return whole > 0 ? json_real(part / whole) : json_null();
}

json_t *method_json(const struct detail *detail, const struct entry *entry)
{
    const struct method_body *method = entry_body(entry);
    bool is_timed = entry->end_ns > entry->start_ns;
    /* clang-format off */
    return json_pack("{s:o, s:o, s:s, s:s, s:b, s:o, s:o, s:I, s:o, s:o, s:o}",
        "name", taken_text_json(entry_method_name(entry, 0, true)),
        "module", json_text(detail_module_name(detail, method->module_serial)),
        "tier", figure_last_word(FIGURE_TIER_UNKNOWN + clr_method_tier(method->flags)),
        "trigger", entry->detail ? "background" : "foreground",
        "dynamic", method->flags & METHOD_DYNAMIC,
        "time", event_time_json(detail, entry->end_ns),
        "seconds", json_if(is_timed, json_seconds(entry->end_ns - entry->start_ns)),
        "thread", (json_int_t)entry->tid,
        "il_bytes", json_if(is_timed, json_count(method->il_size)),
        "native_bytes", json_count(method->size),
        "address", json_address(method->address));
    /* clang-format on */
}

json_t *heap_bytes_json(const struct collection_body *collection)
{
    uint64_t bytes = 0;
    for (size_t part = 0; part < HEAP_PARTS; part++)
        bytes += collection->heap.size[part];
    return json_if(collection->has_heap, json_count(bytes));
}
