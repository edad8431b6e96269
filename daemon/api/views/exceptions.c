/* Exceptions and lock contention. */
#include "api/views/view.h"

static const struct table catcher_table = {
    .name = "by_catching_method", .texts = { "method" }, .amounts = { "count" }, .sort = "count"
};
static const struct table type_table = { .name = "by_type",
                                         .texts = { "type", "first_message" },
                                         .amounts = { "count" },
                                         .sort = "count",
                                         .is_paged_with_first = true };

static json_t *type_json(const void *context, const void *item)
{
    (void)context;
    const struct topk_row *type = item;
    return json_pack("{s:o, s:o, s:o}", "type", json_text(type->name), "count", json_count(type->sums[0]),
                     "first_message", json_text(type->sample));
}

static json_t *catcher_json(const void *context, const void *item)
{
    (void)context;
    const struct topk_row *catcher = item;
    return json_pack("{s:o, s:o}", "method", json_text(catcher->name), "count", json_count(catcher->sums[0]));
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
    const struct topk *catchers = &detail->catchers, *types = &detail->exception_types;
    json_t *view = view_json(detail, 0);
    json_t *by_catcher = view_list(query, view, &catcher_table,
                                   ROWS(catchers->rows, catchers->count, catcher_json, NULL), topk_is_cut(catchers));
    json_t *by_type =
        view_list(query, view, &type_table, ROWS(types->rows, types->count, type_json, NULL), topk_is_cut(types));

    /* Where one page holds both lists, it goes on for as long as the longer does. */
    if (!query_argument(query, &list_table).text && types->count > catchers->count)
        json_object_set(view, "page", json_object_get(json_object_get(view, "pages"), type_table.name));
    /* clang-format off */
    reply_view(query, view, json_pack("{s:o, s:o, s:o, s:o, s:o}",
        "thrown", total_json(detail, FIGURE_EXCEPTIONS),
        "by_catching_method", by_catcher,
        "of_other_methods", unlisted_json(detail, catchers),
        "by_type", by_type,
        "of_other_types", unlisted_json(detail, types)));
    /* clang-format on */
}

static void show_contention(struct query *query)
{
    const struct detail *detail = query->detail;
    const struct coverage *coverage = &detail->view.summary->coverage;
    const char *note =
        coverage->source == SOURCE_EVENTPIPE
            ? "Both Monitor and System.Threading.Lock are covered."
            : "Monitor is covered. Waits for a System.Threading.Lock count only while the process is watched.";
    reply_view(query, view_json(detail, 0),
               json_pack("{s:s, s:o, s:o, s:o}", "note", note, "waits", total_json(detail, FIGURE_CONTENTIONS),
                         "seconds", total_json(detail, FIGURE_CONTENTION_TIME), "mean_seconds",
                         ratio_json(to_seconds(total_of(detail, FIGURE_CONTENTION_TIME)),
                                    (double)total_of(detail, FIGURE_CONTENTIONS))));
}

const struct route route_exceptions = {
    DETAIL_VIEW("exceptions"),
    .handle = list_exceptions,
    .summary = "Exceptions by catching method and, where it is known, by type; the commonest first.",
    .parameters = { LIST_PARAMETERS },
    .tables = { &catcher_table, &type_table },
    .schema = "Exceptions",
    .needs = ASPECT_EXCEPTIONS,
};
const struct route route_contention = {
    DETAIL_VIEW("contention"), .handle = show_contention,  .summary = "Waits for locks, as in the `lock` statement.",
    .schema = "Contention",    .needs = ASPECT_CONTENTION,
};
