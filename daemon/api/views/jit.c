#include "alerts/rules/evidence.h"
#include "api/views/view.h"
#include "proc/proc_usage.h"

#define RECENT_METHODS 20

enum { ORDER_RECENT, ORDER_OLDEST, ORDER_SLOWEST };
static const char *const orders[] = { "recent", "oldest", "slowest", NULL };

static const struct parameter order = { "order", PARAMETER_CHOICE, "recent", 0, 0, orders, "Which come first." };
static const struct parameter name = {
    "name", PARAMETER_TEXT, NULL, 0, 0, NULL, "Only methods whose full name holds this text, in any case."
};

static json_t *sums_json(const char *key, const char *label, const uint64_t *sums)
{
    return json_pack("{s:o, s:o, s:o, s:o, s:o}", key, json_text(label), "methods", json_count(sums[SUM_METHODS]),
                     "seconds", json_seconds(sums[SUM_NS]), "il_bytes", json_count(sums[SUM_IL_BYTES]), "native_bytes",
                     json_count(sums[SUM_NATIVE_BYTES]));
}

static void add_modules(const struct query *query, json_t *view)
{
    AUTO_TOPK struct topk modules = modules_by_name(&query->detail->modules);
    topk_sort(&modules, SUM_NS);
    struct slice slice = slice_of(query, modules.count);
    json_t *rows = json_array();
    for (size_t i = slice.first; i < slice.end; i++)
        json_array_append_new(rows, sums_json("module", modules.rows[i].name, modules.rows[i].sums));
    json_object_update_new(view, json_pack("{s:o, s:o, s:o}", "by_module", rows, "page", slice_json(slice),
                                           "methods_of_other_modules", json_count(modules.others[SUM_METHODS])));
}

static void add_breakdowns(const struct detail *detail, json_t *view)
{
    json_t *tiers = json_array(), *causes = json_array(), *families = json_array();
    for (size_t tier = 0; tier < TIER_COUNT; tier++)
        if (detail->jit.by_tier[tier][SUM_METHODS])
            json_array_append_new(
                tiers, sums_json("tier", figure_last_word(FIGURE_TIER_UNKNOWN + tier), detail->jit.by_tier[tier]));

    AUTO_TOPK struct topk by_cause = { 0 };
    for (unsigned cause = 0; cause < UNBOUNDED_CAUSE_COUNT; cause++)
        topk_add_sums(topk_row(&by_cause, cause, CAUSE_COUNT)->sums, detail->view.summary->distributions.causes[cause]);
    topk_sort(&by_cause, SUM_METHODS);
    for (size_t i = 0; i < by_cause.count && by_cause.rows[i].sums[SUM_METHODS]; i++) {
        json_t *row = sums_json("cause", cause_name(by_cause.rows[i].key), by_cause.rows[i].sums);
        json_object_set_new(row, "advice", json_string(cause_advice(by_cause.rows[i].key)));
        json_array_append_new(causes, row);
    }
    for (size_t i = 0; i < detail->families.count; i++)
        json_array_append_new(families, family_json(&detail->families.rows[i]));

    /* clang-format off */
    json_object_update_new(view, json_pack("{s:o, s:[o, o], s:o, s:o, s:o}",
        "by_tier", tiers,
        "by_trigger", sums_json("trigger", "foreground", detail->jit.by_trigger[0]),
                      sums_json("trigger", "background", detail->jit.by_trigger[1]),
        "by_cause", causes,
        "families", families,
        "methods_of_other_families", json_count(detail->families.others[SUM_METHODS])));
    /* clang-format on */
}

static json_t *failure_json(const struct detail *detail, const struct entry *entry)
{
    return json_pack("{s:o, s:o, s:I}", "name", taken_text_json(entry_method_name(entry, 0, true)), "time",
                     event_time_json(detail, entry->start_ns), "thread", (json_int_t)entry->tid);
}

static json_t *latest_json(const struct detail *detail, unsigned kinds,
                           json_t *(*to_json)(const struct detail *, const struct entry *))
{
    AUTO_ENTRIES struct entries entries = journals_select(&detail->journals, kinds);
    json_t *rows = json_array();
    for (size_t i = entries.count; i-- > 0 && json_array_size(rows) < RECENT_METHODS;)
        json_array_append_new(rows, to_json(detail, entries.items[i]));
    return rows;
}

/* The CPU time runs from the process's start, so the JIT time has to as well. */
static json_t *cpu_share_json(const struct detail *detail)
{
    struct proc_usage usage;
    bool is_known = detail_is_whole(detail) && proc_usage_read(detail->view.summary->identity.host_pid,
                                                               detail->view.summary->identity.first_seen_ns, &usage);
    return ratio_json((double)total_of(detail, FIGURE_JIT_TIME),
                      is_known ? (double)(usage.user_ns + usage.system_ns) : 0);
}

static void show_jit(struct query *query)
{
    const struct detail *detail = query->detail;
    json_t *view = view_json(detail, LOADER_LOG_BITS), *slowest = json_array();
    json_auto_t *totals = figures_json(&detail->view, &detail->view.summary->history.totals);
    json_object_set(view, "totals", json_object_get(totals, "jit"));
    add_modules(query, view);
    add_breakdowns(detail, view);
    for (size_t i = 0; i < SLOWEST_METHODS && detail->slowest[i]; i++)
        json_array_append_new(slowest, method_json(detail, detail->slowest[i]));
    /* clang-format off */
    reply_view(query, view, json_pack("{s:o, s:o, s:o, s:o, s:o, s:{s:o, s:o, s:o}}",
        "percentiles", percentiles_json(&detail->view.summary->distributions.jit),
        "share_of_cpu", cpu_share_json(detail),
        "precompiled_rejected", json_count(detail->jit.precompiled_rejected),
        "slowest", slowest,
        "recent", latest_json(detail, ENTRY_BIT(METHOD), method_json),
        "failed",
            "count", json_count(detail->jit.failed),
            "unfinished", json_count(detail->compiling),
            "recent", latest_json(detail, ENTRY_BIT(FAILED_METHOD), failure_json)));
    /* clang-format on */
}

/* A method and each of its compilations. */
struct path {
    struct entries steps;
    uint64_t total_ns;
};

static int by_order(const void *left, const void *right, void *which)
{
    const struct path *a = left, *b = right;
    uint64_t x = a->total_ns, y = b->total_ns;
    if (*(const uint64_t *)which == ORDER_RECENT) {
        x = a->steps.items[a->steps.count - 1]->end_ns;
        y = b->steps.items[b->steps.count - 1]->end_ns;
    }
    return (x < y) - (x > y);
}

/* The id of a dynamic or an unloaded method is used again, for another. */
static struct path *path_of(struct path **paths, size_t *count, struct id_map *known, const struct entry *entry)
{
    const struct method_body *method = entry_body(entry);
    uint64_t *index = method->flags & METHOD_DYNAMIC
                          ? NULL
                          : id_map_add(known, method->id ^ (uint64_t)method->module_serial << 48, SIZE_MAX);
    if (index && *index)
        return &(*paths)[*index - 1];
    APPEND(*paths, *count, (struct path){ 0 });
    if (index)
        *index = *count;
    return &(*paths)[*count - 1];
}

static json_t *path_json(const struct detail *detail, const struct path *path)
{
    static const char *const constant[] = { "name", "module", "dynamic" };
    json_t *compilations = json_array(), *method = json_object();
    for (size_t i = 0; i < path->steps.count; i++) {
        json_t *compilation = method_json(detail, path->steps.items[i]);
        for (size_t j = 0; j < COUNT_OF(constant); j++) {
            json_object_set(method, constant[j], json_object_get(compilation, constant[j]));
            json_object_del(compilation, constant[j]);
        }
        json_array_append_new(compilations, compilation);
    }
    json_object_update_new(
        method, json_pack("{s:o, s:o}", "seconds", json_seconds(path->total_ns), "compilations", compilations));
    return method;
}

static void list_methods(struct query *query)
{
    const struct detail *detail = query->detail;
    const char *wanted = query_argument(query, &name).text;
    AUTO_ENTRIES struct entries entries = journals_select(&detail->journals, ENTRY_BIT(METHOD));
    CLEANUP(id_map_clear) struct id_map known = { 0 };
    AUTO_FREE struct path *paths = NULL;
    size_t count = 0;
    for (size_t i = 0; i < entries.count; i++) {
        const struct entry *entry = entries.items[i];
        AUTO_FREE char *full_name = wanted ? entry_method_name(entry, 0, true) : NULL;
        if (wanted && !strcasestr(full_name, wanted))
            continue;
        struct path *path = path_of(&paths, &count, &known, entry);
        APPEND(path->steps.items, path->steps.count, entry);
        path->total_ns += entry->end_ns - entry->start_ns;
    }
    uint64_t which = query_argument(query, &order).number;
    if (count && which != ORDER_OLDEST)
        qsort_r(paths, count, sizeof *paths, by_order, &which);

    struct slice slice = slice_of(query, count);
    json_t *methods = json_array();
    for (size_t i = 0; i < count; i++) {
        if (i >= slice.first && i < slice.end)
            json_array_append_new(methods, path_json(detail, &paths[i]));
        entries_free(&paths[i].steps);
    }
    reply_view(query, view_json(detail, LOADER_LOG_BITS),
               json_pack("{s:o, s:o}", "methods", methods, "page", slice_json(slice)));
}

const struct route route_jit = {
    DETAIL_VIEW("jit"),
    .handle = show_jit,
    .summary =
        "Compilations by module, tier, trigger and cause; the slowest, the latest and the failed. Pages by_module.",
    .parameters = { &list_offset, &list_limit },
    .schema = "Jit",
    .needs = ASPECT_JIT,
};
const struct route route_methods = {
    DETAIL_VIEW("methods"),
    .handle = list_methods,
    .summary = "Each compiled method's path through the tiers.",
    .parameters = { &name, &order, &list_offset, &list_limit },
    .schema = "Methods",
    .needs = ASPECT_JIT,
};
