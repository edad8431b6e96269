/* Inlining and tail calls. */
#include "api/views/view.h"
#include "stats/names.h"

static const struct parameter name_space = { "namespace",
                                             PARAMETER_TEXT,
                                             NULL,
                                             0,
                                             0,
                                             NULL,
                                             "Only where the namespace of one of the three methods starts with this." };
static const struct parameter failed = { "failed", PARAMETER_SWITCH, "false", 0, 0, NULL, "Only failures." };

static const struct table decision_table = {
    .name = "decisions",
    .texts = { "compiled", "caller", "callee", "reason" },
    .amounts = { "time", "succeeded" },
    .sort = "time",
    .preview = 20,
};
static const struct table reason_table = {
    .name = "by_reason", .texts = { "reason" }, .amounts = { "count" }, .sort = "count"
};

static bool is_in_namespace(const struct entry *entry, const char *prefix)
{
    static const size_t methods[] = { DECISION_COMPILED, DECISION_CALLER, DECISION_CALLEE };
    for (size_t i = 0; i < COUNT_OF(methods); i++) {
        AUTO_FREE char *space = entry_decoded(entry, methods[i]);
        if (text_starts_with(space, prefix))
            return true;
    }
    return false;
}

/* The JIT does not always say who calls, and an indirect call has no callee. */
static json_t *party_json(const struct entry *entry, size_t first, bool has_signature)
{
    AUTO_FREE char *name = entry_decoded(entry, first + 1);
    return text_equal(name, "<null>") ? json_null() : taken_text_json(entry_method_name(entry, first, has_signature));
}

static json_t *decision_json(const void *detail, const void *item)
{
    const struct entry *entry = row_entry(item);
    /* clang-format off */
    return json_pack("{s:o, s:b, s:o, s:o, s:o, s:o}",
        "time", event_time_json(detail, entry->end_ns),
        "succeeded", entry->detail & DECISION_SUCCEEDED,
        "compiled", party_json(entry, DECISION_COMPILED, false),
        "caller", party_json(entry, DECISION_CALLER, false),
        "callee", party_json(entry, DECISION_CALLEE, true),
        "reason", taken_text_json(entry_decoded(entry, DECISION_REASON)));
    /* clang-format on */
}

static json_t *reasons_json(const struct topk *reasons, unsigned kind)
{
    json_t *rows = json_array();
    for (size_t i = 0; i < reasons->count; i++)
        if (reasons->rows[i].tag == kind)
            json_array_append_new(rows, json_pack("{s:o, s:o}", "reason", json_text(reasons->rows[i].name), "count",
                                                  json_count(reasons->rows[i].sums[0])));
    return rows;
}

/* The counts cover the whole life. With a namespace they can only cover the entries that are still kept. */
static void list_decisions(struct query *query, unsigned kind)
{
    const struct detail *detail = query->detail;
    const char *prefix = query_argument(query, &name_space).text;
    AUTO_ENTRIES struct entries entries = journals_select(&detail->journals, ENTRY_BIT(DECISION));
    AUTO_TOPK struct topk reasons = { 0 };
    uint64_t counts[COUNT_OF(detail->jit.decisions)] = { 0 };
    size_t kept = 0, of_kind = 0;
    for (size_t i = 0; i < entries.count; i++) {
        const struct entry *entry = entries.items[i];
        if ((entry->detail & DECISION_TAIL_CALL) != kind)
            continue;
        of_kind++;
        if (prefix && !is_in_namespace(entry, prefix))
            continue;
        counts[entry->detail]++;
        if (entry->detail == kind && prefix)
            count_name(&reasons, entry_text(entry, DECISION_REASON), 0, 1024)->tag = kind;
        if (entry->detail == kind || !query_argument(query, &failed).number)
            entries.items[kept++] = entry;
    }
    topk_sort(&reasons, 0);

    entries.count = kept;
    entries_reverse(&entries);
    struct rows rows = ENTRY_ROWS(entries, decision_json, detail);
    rows.filtered_out = of_kind - kept;
    const uint64_t *shown = prefix ? counts : detail->jit.decisions;
    const struct topk *refusals = prefix ? &reasons : &detail->refusals;
    bool is_cut = view_has_evicted(detail, 1U << LOG_DECISIONS);
    json_t *view = view_json(detail, 1U << LOG_DECISIONS);
    /* clang-format off */
    reply_view(query, view, json_pack("{s:o, s:o, s:o, s:o}",
        "succeeded", json_count(shown[kind | DECISION_SUCCEEDED]),
        "failed", json_count(shown[kind]),
        "by_reason", view_list_array(query, view, &reason_table, reasons_json(refusals, kind), topk_is_cut(refusals) || (prefix && is_cut)),
        "decisions", view_list(query, view, &decision_table, rows, is_cut)));
    /* clang-format on */
}

static void list_inlining(struct query *query)
{
    list_decisions(query, 0);
}

static void list_tail_calls(struct query *query)
{
    list_decisions(query, DECISION_TAIL_CALL);
}

const struct route route_inlining = {
    DETAIL_VIEW("inlining"),
    .handle = list_inlining,
    .summary = "Calls that were and were not inlined, the latest first, with counts by reason.",
    .parameters = { &name_space, &failed, LIST_PARAMETERS },
    .tables = { &decision_table, &reason_table },
    .schema = "Decisions",
    .needs = ASPECT_DECISIONS,
};
const struct route route_tail_calls = {
    DETAIL_VIEW("tail-calls"),
    .handle = list_tail_calls,
    .summary = "Calls that were and were not made tail calls, the latest first, with counts by reason.",
    .parameters = { &name_space, &failed, LIST_PARAMETERS },
    .tables = { &decision_table, &reason_table },
    .schema = "Decisions",
    .needs = ASPECT_DECISIONS,
};
