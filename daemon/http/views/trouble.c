/* Exceptions and lock contention. */
#include "http/views/view.h"

static void list_exceptions(struct request *request)
{
    const struct detail *detail = request->detail;
    struct page_range page = page_of(request, detail->exceptions.count);
    json_t *rows = json_array();
    for (size_t i = page.first; i < page.end; i++) {
        const struct topk_row *type = &detail->exceptions.rows[i];
        json_array_append_new(rows, json_pack("{s:o, s:o, s:o}", "type", json_text(type->name), "count",
                                              json_count(type->sums[0]), "first_message", json_text(type->sample)));
    }
    reply_view(request, view_json(detail, 0),
               json_pack("{s:o, s:o, s:o, s:o}", "thrown", total_json(detail, FIGURE_EXCEPTIONS), "by_type", rows,
                         "of_other_types", json_count(detail->exceptions.others[0]), "page", page_json(page)));
}

static void show_contention(struct request *request)
{
    const struct detail *detail = request->detail;
    reply_view(request, view_json(detail, 0),
               json_pack("{s:o, s:o, s:o}", "waits", total_json(detail, FIGURE_CONTENTIONS), "seconds",
                         total_json(detail, FIGURE_CONTENTION_TIME), "mean_seconds",
                         ratio_json(to_seconds(total_of(detail, FIGURE_CONTENTION_TIME)),
                                    (double)total_of(detail, FIGURE_CONTENTIONS))));
}

const struct route route_exceptions = {
    DETAIL_VIEW("exceptions"),
    .handle = list_exceptions,
    .summary = "Exceptions by type, the commonest first.",
    .parameters = { &page_offset, &page_limit },
    .schema = "Exceptions",
    .needs = ASPECT_EXCEPTIONS,
};
const struct route route_contention = {
    DETAIL_VIEW("contention"), .handle = show_contention,  .summary = "Waits for locks.",
    .schema = "Contention",    .needs = ASPECT_CONTENTION,
};
