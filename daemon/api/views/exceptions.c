/* Exceptions and lock contention. */
#include "api/views/view.h"

static json_t *types_json(const struct topk *types, struct slice slice)
{
    json_t *rows = json_array();
    for (size_t i = slice.first; i < MIN(slice.end, types->count); i++) {
        const struct topk_row *type = &types->rows[i];
        json_array_append_new(rows, json_pack("{s:o, s:o, s:o}", "type", json_text(type->name), "count",
                                              json_count(type->sums[0]), "first_message", json_text(type->sample)));
    }
    return rows;
}

static json_t *catchers_json(const struct topk *catchers, struct slice slice)
{
    json_t *rows = json_array();
    for (size_t i = slice.first; i < MIN(slice.end, catchers->count); i++)
        json_array_append_new(rows, json_pack("{s:o, s:o}", "method", json_text(catchers->rows[i].name), "count",
                                              json_count(catchers->rows[i].sums[0])));
    return rows;
}

static json_t *unlisted_json(const struct detail *detail, const struct topk *table)
{
    uint64_t listed = 0;
    for (size_t i = 0; i < table->count; i++)
        listed += table->rows[i].sums[0];
    return json_count(minus_or_zero(total_of(detail, FIGURE_EXCEPTIONS), listed));
}

static void list_exceptions(struct query *query)
{
    const struct detail *detail = query->detail;
    struct slice slice = slice_of(query, MAX(detail->exception_types.count, detail->catchers.count));
    /* clang-format off */
    reply_view(query, view_json(detail, 0), json_pack("{s:o, s:o, s:o, s:o, s:o, s:o}",
        "thrown", total_json(detail, FIGURE_EXCEPTIONS),
        "by_catching_method", catchers_json(&detail->catchers, slice),
        "of_other_methods", unlisted_json(detail, &detail->catchers),
        "by_type", types_json(&detail->exception_types, slice),
        "of_other_types", unlisted_json(detail, &detail->exception_types),
        "page", slice_json(slice)));
    /* clang-format on */
}

static void show_contention(struct query *query)
{
    const struct detail *detail = query->detail;
    reply_view(query, view_json(detail, 0),
               json_pack("{s:s, s:o, s:o, s:o}", "note",
                         "Only Monitor is covered. Waits for a System.Threading.Lock are not.", "waits",
                         total_json(detail, FIGURE_CONTENTIONS), "seconds", total_json(detail, FIGURE_CONTENTION_TIME),
                         "mean_seconds",
                         ratio_json(to_seconds(total_of(detail, FIGURE_CONTENTION_TIME)),
                                    (double)total_of(detail, FIGURE_CONTENTIONS))));
}

const struct route route_exceptions = {
    DETAIL_VIEW("exceptions"),
    .handle = list_exceptions,
    .summary = "Exceptions by catching method and, where it is known, by type; the commonest first.",
    .parameters = { &list_offset, &list_limit },
    .schema = "Exceptions",
    .needs = ASPECT_EXCEPTIONS,
};
const struct route route_contention = {
    DETAIL_VIEW("contention"), .handle = show_contention,  .summary = "Waits for a Monitor, as in `lock` on an object.",
    .schema = "Contention",    .needs = ASPECT_CONTENTION,
};
