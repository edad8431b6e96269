#include "api/views/view.h"

const struct parameter list_offset = { "offset", PARAMETER_COUNT, "0", 0, UINT32_MAX, NULL, "How many to pass over." };
const struct parameter list_limit = { "limit", PARAMETER_COUNT, "100", 1, 10000, NULL, "The most to list." };
const struct parameter time_from = { "from", PARAMETER_TIME, NULL, 0, 0, NULL, "Only what ends at or after this." };
const struct parameter time_to = { "to", PARAMETER_TIME, NULL, 0, 0, NULL, "Only what starts at or before this." };
const struct parameter time_at = { "at", PARAMETER_TIME, NULL, 0, 0, NULL, "As it was at this time. By default, now." };

struct slice slice_of(const struct query *query, size_t total)
{
    size_t first = MIN(query_argument(query, &list_offset).number, total);
    return (struct slice){ first, MIN(first + query_argument(query, &list_limit).number, total), total };
}

json_t *slice_json(struct slice slice)
{
    return json_pack("{s:o, s:o, s:o}", "offset", json_count(slice.first), "total", json_count(slice.total),
                     "next_offset", json_if(slice.end < slice.total, json_count(slice.end)));
}

json_t *view_json(const struct detail *detail, unsigned logs)
{
    uint64_t evicted = 0;
    for (enum log log = 0; log < LOG_COUNT; log++)
        evicted += logs >> log & 1 ? detail->journals.logs[log].records_evicted : 0;
    return json_pack("{s:s, s:b, s:o, s:{}}", "process_id", detail->view.summary->identity.id, "complete",
                     detail_is_whole(detail), "entries_evicted", json_count(evicted), "needs_profile");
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
