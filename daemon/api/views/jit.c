#include "alerts/rules/evidence.h"
#include "api/views/view.h"
#include "proc/proc_usage.h"

#define RECENT_METHODS 20

enum { ORDER_RECENT, ORDER_OLDEST, ORDER_SLOWEST };
static const char *const orders[] = { "recent", "oldest", "slowest", "asc", "desc", NULL };

static const struct parameter order = {
    "order", PARAMETER_CHOICE, "recent", 0, 0, orders, "Which come first. asc and desc go with sort."
};
static const struct parameter name = {
    "name", PARAMETER_TEXT, NULL, 0, 0, NULL, "Only methods whose full name holds this text, in any case."
};

#define SUMS                                                                                                           \
    {                                                                                                                  \
        "methods", "seconds", "il_bytes", "native_bytes"                                                               \
    }
#define METHOD_COLUMNS                                                                                                 \
    .texts = { "name", "module", "tier", "trigger" },                                                                  \
    .amounts = { "time", "seconds", "thread", "il_bytes", "native_bytes", "dynamic" }

static const struct table module_table = {
    .name = "by_module", .texts = { "module" }, .amounts = SUMS, .sort = "seconds", .preview = RECENT_METHODS
};
static const struct table tier_table = { .name = "by_tier", .texts = { "tier" }, .amounts = SUMS };
static const struct table cause_table = {
    .name = "by_cause", .texts = { "cause" }, .amounts = SUMS, .sort = "methods"
};
static const struct table family_table = {
    .name = "families", .texts = { "family", "cause", "sample" }, .amounts = { "methods", "seconds" }, .sort = "methods"
};
static const struct table slowest_table = { .name = "slowest", METHOD_COLUMNS, .sort = "seconds" };
static const struct table recent_table = {
    .name = "recent", METHOD_COLUMNS, .sort = "time", .preview = RECENT_METHODS
};
static const struct table failure_table = { .name = "failed.recent",
                                            .texts = { "name" },
                                            .amounts = { "time", "thread" },
                                            .sort = "time",
                                            .preview = RECENT_METHODS };
static const struct table method_table = { .name = "methods",
                                           .texts = { "name", "module", "tier" },
                                           .amounts = { "time", "seconds", "dynamic" } };

/* Time and IL are known only from the start of a compilation. */
static json_t *sums_json(const char *key, const char *label, const uint64_t *sums)
{
    bool is_timed = sums[SUM_NS] || !sums[SUM_METHODS];
    /* clang-format off */
    return json_pack("{s:o, s:o, s:o, s:o, s:o}",
        key, json_text(label),
        "methods", json_count(sums[SUM_METHODS]),
        "seconds", json_if(is_timed, json_seconds(sums[SUM_NS])),
        "il_bytes", json_if(is_timed, json_count(sums[SUM_IL_BYTES])),
        "native_bytes", json_count(sums[SUM_NATIVE_BYTES]));
    /* clang-format on */
}

static json_t *module_json(const void *context, const void *item)
{
    (void)context;
    const struct topk_row *module = item;
    return sums_json("module", module->name, module->sums);
}

static void add_modules(const struct query *query, json_t *view)
{
    AUTO_TOPK struct topk modules = modules_by_name(&query->detail->modules);
    topk_sort(&modules, SUM_NS);
    json_t *rows = view_list(query, view, &module_table, ROWS(modules.rows, modules.count, module_json, NULL),
                             topk_is_cut(&modules));
    json_object_update_new(view, json_pack("{s:o, s:o}", "by_module", rows, "methods_of_other_modules",
                                           json_count(modules.others[SUM_METHODS])));
}

static void add_breakdowns(const struct query *query, json_t *view)
{
    const struct detail *detail = query->detail;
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
        "by_tier", view_list_array(query, view, &tier_table, tiers, false),
        "by_trigger", sums_json("trigger", "foreground", detail->jit.by_trigger[0]),
                      sums_json("trigger", "background", detail->jit.by_trigger[1]),
        "by_cause", view_list_array(query, view, &cause_table, causes, false),
        "families", view_list_array(query, view, &family_table, families, topk_is_cut(&detail->families)),
        "methods_of_other_families", json_count(detail->families.others[SUM_METHODS])));
    /* clang-format on */
}

static json_t *failure_json(const void *detail, const void *item)
{
    const struct entry *entry = row_entry(item);
    return json_pack("{s:o, s:o, s:I}", "name", taken_text_json(entry_method_name(entry, 0, true)), "time",
                     event_time_json(detail, entry->start_ns), "thread", (json_int_t)entry->tid);
}

static json_t *compilation_json(const void *detail, const void *item)
{
    return method_json(detail, row_entry(item));
}

static json_t *latest_json(const struct query *query, json_t *view)
{
    AUTO_ENTRIES struct entries entries = journals_select(&query->detail->journals, ENTRY_BIT(METHOD));
    entries_reverse(&entries);
    return view_list(query, view, &recent_table, ENTRY_ROWS(entries, compilation_json, query->detail),
                     view_has_evicted(query->detail, LOADER_LOG_BITS));
}

static json_t *failures_json(const struct query *query, json_t *view)
{
    AUTO_ENTRIES struct entries entries = journals_select(&query->detail->journals, ENTRY_BIT(FAILED_METHOD));
    entries_reverse(&entries);
    return view_list(query, view, &failure_table, ENTRY_ROWS(entries, failure_json, query->detail),
                     view_has_evicted(query->detail, 1U << LOG_FAILURES));
}

/* JIT time is wall time, which includes waits for a CPU or a lock. So this is only an upper bound, and above 1 it says
 * nothing. The CPU time runs from the process's start, so the JIT time has to as well. */
static json_t *cpu_share_json(const struct detail *detail)
{
    const struct identity *identity = &detail->view.summary->identity;
    uint64_t jit_ns = total_of(detail, FIGURE_JIT_TIME);
    struct proc_usage usage;
    if (!jit_ns || !detail_is_whole(detail) || !proc_usage_read(identity->host_pid, identity->first_seen_ns, &usage))
        return json_null();
    uint64_t cpu_ns = usage.user_ns + usage.system_ns;
    return json_if(jit_ns < cpu_ns, ratio_json((double)jit_ns, (double)cpu_ns));
}

static void show_jit(struct query *query)
{
    const struct detail *detail = query->detail;
    json_t *view = view_json(detail, LOADER_LOG_BITS), *slowest = json_array();
    json_auto_t *totals = figures_json(&detail->view, &detail->view.summary->history.totals);
    json_object_set(view, "totals", json_object_get(totals, "jit"));
    add_modules(query, view);
    add_breakdowns(query, view);
    for (size_t i = 0; i < SLOWEST_METHODS && detail->slowest[i]; i++)
        json_array_append_new(slowest, method_json(detail, detail->slowest[i]));
    /* clang-format off */
    reply_view(query, view, json_pack("{s:o, s:o, s:o, s:o, s:o, s:{s:o, s:o, s:o}}",
        "percentiles", percentiles_json(&detail->view.summary->distributions.jit),
        "share_of_cpu", cpu_share_json(detail),
        "precompiled_rejected", json_count(detail->jit.precompiled_rejected),
        "slowest", view_list_array(query, view, &slowest_table, slowest, false),
        "recent", latest_json(query, view),
        "failed",
            "count", json_count(detail->jit.failed),
            "unfinished", json_count(detail->compiling),
            "recent", failures_json(query, view)));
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
    if (*(const uint64_t *)which != ORDER_SLOWEST) {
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

static json_t *path_json(const void *detail, const void *item)
{
    const struct path *path = item;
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
    const json_t *latest = json_array_get(compilations, path->steps.count - 1);
    /* clang-format off */
    json_object_update_new(method, json_pack("{s:O, s:O, s:o, s:o}",
        "tier", json_object_get(latest, "tier"),
        "time", json_object_get(latest, "time"),
        "seconds", json_if(path->total_ns, json_seconds(path->total_ns)),
        "compilations", compilations));
    /* clang-format on */
    return method;
}

static void list_methods(struct query *query)
{
    const struct detail *detail = query->detail;
    struct search_text wanted = search_text_of(query_argument(query, &name).text);
    AUTO_ENTRIES struct entries entries = journals_select(&detail->journals, ENTRY_BIT(METHOD));
    CLEANUP(id_map_clear) struct id_map known = { 0 };
    AUTO_FREE struct path *paths = NULL;
    size_t count = 0;
    for (size_t i = 0; i < entries.count; i++) {
        const struct entry *entry = entries.items[i];
        struct path *path = path_of(&paths, &count, &known, entry);
        APPEND(path->steps.items, path->steps.count, entry);
        path->total_ns += entry->end_ns - entry->start_ns;
    }
    uint64_t which = query_argument(query, &order).number;
    if (count && which != ORDER_OLDEST)
        qsort_r(paths, count, sizeof *paths, by_order, &which);

    size_t kept = 0;
    for (size_t i = 0; i < count; i++) {
        AUTO_FREE char *full_name = *wanted.text ? entry_method_name(paths[i].steps.items[0], 0, true) : NULL;
        if (!full_name || search_finds(&wanted, full_name))
            paths[kept++] = paths[i];
        else
            entries_free(&paths[i].steps);
    }
    struct rows rows = ROWS(paths, kept, path_json, detail);
    rows.filtered_out = count - kept;
    json_t *view = view_json(detail, LOADER_LOG_BITS);
    json_t *methods = view_list(query, view, &method_table, rows, view_has_evicted(detail, LOADER_LOG_BITS));
    for (size_t i = 0; i < kept; i++)
        entries_free(&paths[i].steps);
    reply_view(query, view, json_pack("{s:o}", "methods", methods));
}

const struct route route_jit = {
    DETAIL_VIEW("jit"),
    .handle = show_jit,
    .summary = "Compilations by module, tier, trigger and cause; the slowest, the latest and the failed.",
    .parameters = { LIST_PARAMETERS },
    .tables = { &module_table, &tier_table, &cause_table, &family_table, &slowest_table, &recent_table,
                &failure_table },
    .schema = "Jit",
    .needs = ASPECT_JIT,
};
const struct route route_methods = {
    DETAIL_VIEW("methods"),
    .handle = list_methods,
    .summary = "Each compiled method's path through the tiers.",
    .parameters = { &name, &list_table, &list_sort, &order, &list_search, &list_offset, &list_limit },
    .tables = { &method_table },
    .schema = "Methods",
    .needs = ASPECT_JIT,
};
