/* Why memory survives. */
#include "analysis/trends.h"
#include "api/views/gc_names.h"
#include "api/views/view.h"
#include "clr/packed.h"
#include "stats/names.h"

#define MAX_DUMP_GROUPS 1024

static const char *const source_names[] = { "stack",  "finalizer_queue",  "handle", "other",
                                            "static", "dependent_handle", NULL };
static const struct parameter source = { "source", PARAMETER_CHOICES, NULL, 0, 0, source_names, "Only these sources." };

static const struct table collection_table = {
    .name = "collections", .amounts = { "number", "time", "generation" }, .sort = "time", .preview = 20
};
static const struct table source_table = {
    .name = "by_source",
    .texts = { "source" },
    .amounts = { "alive_bytes", "bytes", "latest_bytes", "trend_bytes_per_collection.gen2" },
};
static const struct table handle_table = { .name = "handles.by_kind",
                                           .texts = { "kind" },
                                           .amounts = { "live", "created", "destroyed", "assignments" } };
static const struct table pinned_table = {
    .name = "pinned", .texts = { "type" }, .amounts = { "bytes", "sightings" }, .sort = "bytes"
};
static const struct table root_table = { .name = "roots",
                                         .texts = { "source", "description", "method" },
                                         .preview = 20 };
static const struct table group_table = {
    .name = "by_source", .texts = { "source", "description" }, .amounts = { "roots" }, .sort = "roots"
};

static json_t *trend_json(const struct entries *marked, size_t kind, unsigned generation)
{
    double bytes;
    return trend_of_roots(marked, kind, generation, &bytes) ? json_real(bytes) : json_null();
}

static json_t *sources_json(const struct detail *detail, const struct entries *marked)
{
    const struct collection_body *latest = marked->count ? entry_body(marked->items[marked->count - 1]) : NULL;
    const struct collection_body *full = &detail->gc.latest_full.body;
    json_t *rows = json_array();
    for (size_t kind = 0; kind < ROOT_KINDS; kind++) {
        json_t *trend = json_object();
        for (unsigned generation = 0; generation < 3; generation++)
            json_object_set_new(trend, figure_last_word(FIGURE_GEN0 + generation),
                                trend_json(marked, kind, generation));
        json_array_append_new(rows,
                              json_pack("{s:s, s:o, s:o, s:o, s:o}", "source", root_kind_names[kind], "alive_bytes",
                                        json_if(full->has_roots, json_count(full->root_bytes[kind])), "bytes",
                                        json_count(detail->gc.root_bytes[kind]), "latest_bytes",
                                        latest ? json_count(latest->root_bytes[kind]) : json_null(),
                                        "trend_bytes_per_collection", trend));
    }
    return rows;
}

static json_t *full_collection_json(const struct detail *detail)
{
    const struct kept_collection *full = &detail->gc.latest_full;
    if (!full->body.has_roots)
        return json_null();
    return json_pack("{s:I, s:o, s:o}", "number", (json_int_t)full->body.number, "time",
                     event_time_json(detail, full->entry.start_ns), "heap_bytes", heap_bytes_json(&full->body));
}

static json_t *marks_json(const void *detail, const void *item)
{
    const struct entry *entry = row_entry(item);
    const struct collection_body *body = entry_body(entry);
    json_t *bytes = json_object();
    for (size_t kind = 0; kind < ROOT_KINDS; kind++)
        if (body->root_bytes[kind])
            json_object_set_new(bytes, root_kind_names[kind], json_count(body->root_bytes[kind]));
    return json_pack("{s:I, s:o, s:i, s:o}", "number", (json_int_t)body->number, "time",
                     event_time_json(detail, entry->start_ns), "generation", body->generation, "bytes", bytes);
}

static json_t *handle_kind_json(const struct detail *detail, size_t kind)
{
    const struct handle_sums *handles = &detail->handles;
    /* clang-format off */
    return json_pack("{s:s, s:o, s:o, s:o, s:o}",
        "kind", handle_kind_names[kind],
        "live", json_if(detail_is_whole(detail), json_count(handles->created[kind] - handles->destroyed[kind])),
        "created", json_count(handles->created[kind]),
        "destroyed", json_count(handles->destroyed[kind]),
        "assignments", json_count(handles->assignments[kind]));
    /* clang-format on */
}

static json_t *handles_json(const struct query *query, json_t *view)
{
    const struct detail *detail = query->detail;
    const struct handle_sums *handles = &detail->handles;
    json_t *rows = json_array();
    for (size_t kind = 0; kind < HANDLE_KINDS; kind++)
        if (handles->created[kind])
            json_array_append_new(rows, handle_kind_json(detail, kind));
    return json_pack("{s:o, s:o}", "by_kind", view_list_array(query, view, &handle_table, rows, false),
                     "destroyed_of_unknown_kind", json_count(handles->destroyed_unknown));
}

static json_t *pinned_json(const struct topk *types)
{
    json_t *rows = json_array();
    for (size_t i = 0; i < types->count; i++)
        json_array_append_new(rows, json_pack("{s:o, s:o, s:o}", "type", json_text(types->rows[i].name), "sightings",
                                              json_count(types->rows[i].sums[SUM_TIMES]), "bytes",
                                              json_count(types->rows[i].sums[SUM_BYTES])));
    return rows;
}

static void show_roots(struct query *query)
{
    const struct detail *detail = query->detail;
    AUTO_ENTRIES struct entries marked = journals_select(&detail->journals, ENTRY_BIT(COLLECTION));
    size_t kept = 0;
    for (size_t i = 0; i < marked.count; i++)
        if (((const struct collection_body *)entry_body(marked.items[i]))->has_roots)
            marked.items[kept++] = marked.items[i];
    marked.count = kept;

    json_t *view = view_json(detail, 1U << LOG_COLLECTIONS);
    json_t *sources = view_list_array(query, view, &source_table, sources_json(detail, &marked), false);
    json_t *pinned = view_list_array(query, view, &pinned_table, pinned_json(&detail->pinned_types),
                                     topk_is_cut(&detail->pinned_types));
    entries_reverse(&marked);
    json_t *rows = view_list(query, view, &collection_table, ENTRY_ROWS(marked, marks_json, detail),
                             view_has_evicted(detail, 1U << LOG_COLLECTIONS));
    bool has_pinning = view_has(detail, view, "pinned", ASPECT_PINNING) && detail_covers(detail, ASPECT_PINNING);
    /* clang-format off */
    reply_view(query, view, json_pack("{s:o, s:o, s:o, s:o, s:o}",
        "full_collection", full_collection_json(detail),
        "by_source", sources,
        "handles", json_if(view_has(detail, view, "handles", ASPECT_HANDLES), handles_json(query, view)),
        "pinned", json_if(has_pinning, pinned),
        "collections", rows));
    /* clang-format on */
}

static const char *handle_kind_of(const struct root_body *root)
{
    if (root->handle_kind != UNKNOWN_U8)
        return handle_kind_names[root->handle_kind];
    if (root->flags & ROOT_PINNING)
        return "pinned";
    if (root->flags & ROOT_WEAK)
        return "weak";
    return root->flags & ROOT_REF_COUNTED ? "ref_counted" : "strong";
}

/* A static field's name, or a handle's kind. The caller frees it. */
static char *describe_root(const struct entry *entry)
{
    const struct root_body *root = entry_body(entry);
    if (entry->detail == ROOT_STATIC)
        return entry_decoded(entry, 0);
    if (entry->detail != ROOT_HANDLE)
        return must_strdup(root->flags & ROOT_PINNING ? "pinned" : "");
    return must_strdup(handle_kind_of(root));
}

static json_t *dump_groups_json(const struct entries *roots)
{
    AUTO_TOPK struct topk groups = { 0 };
    for (size_t i = 0; i < roots->count; i++) {
        const struct entry *entry = roots->items[i];
        AUTO_FREE char *description = entry->detail == ROOT_STATIC ? must_strdup("") : describe_root(entry);
        count_name(&groups, raw_text_of(description), entry->detail, MAX_DUMP_GROUPS)->tag = entry->detail;
    }
    topk_sort(&groups, 0);
    json_t *rows = json_array();
    for (size_t i = 0; i < groups.count; i++)
        json_array_append_new(rows,
                              json_pack("{s:s, s:o, s:o}", "source", source_names[groups.rows[i].tag], "description",
                                        json_text(groups.rows[i].name), "roots", json_count(groups.rows[i].sums[0])));
    return rows;
}

static struct id_map methods_by_id(const struct detail *detail)
{
    AUTO_ENTRIES struct entries methods = journals_select(&detail->journals, ENTRY_BIT(METHOD));
    struct id_map map = { 0 };
    for (size_t i = 0; i < methods.count; i++) {
        const struct method_body *method = entry_body(methods.items[i]);
        uint64_t *slot = method->flags & METHOD_DYNAMIC ? NULL : id_map_add(&map, method->id, SIZE_MAX);
        if (slot)
            *slot = (uintptr_t)methods.items[i];
    }
    return map;
}

static json_t *root_json(const void *methods, const void *item)
{
    const struct entry *entry = row_entry(item);
    const struct root_body *root = entry_body(entry);
    const uint64_t *method = entry->detail == ROOT_STACK ? id_map_find(methods, root->key) : NULL;
    /* clang-format off */
    return json_pack("{s:s, s:o, s:o, s:o, s:o}",
        "source", source_names[entry->detail],
        "key", json_if(root->key, json_address(root->key)),
        "description", taken_text_json(describe_root(entry)),
        "method", method ? taken_text_json(entry_method_name((const struct entry *)(uintptr_t)*method, 0, true)) : json_null(),
        "object", json_address(root->object));
    /* clang-format on */
}

static void show_dump(struct query *query)
{
    const struct detail *detail = query->detail;
    struct argument sources = query_argument(query, &source);
    AUTO_ENTRIES struct entries roots = journals_select(&detail->journals, ENTRY_BIT(ROOT));
    CLEANUP(id_map_clear) struct id_map methods = methods_by_id(detail);
    bool is_cut = view_has_evicted(detail, 1U << LOG_ROOTS);
    json_t *view = view_json(detail, 1U << LOG_ROOTS);
    json_t *groups = view_list_array(query, view, &group_table, dump_groups_json(&roots), is_cut);
    size_t kept = 0;
    for (size_t i = 0; i < roots.count; i++)
        if (!sources.text || sources.number >> roots.items[i]->detail & 1)
            roots.items[kept++] = roots.items[i];
    struct rows rows = ENTRY_ROWS(roots, root_json, &methods);
    rows.count = kept;
    rows.filtered_out = roots.count - kept;
    /* clang-format off */
    reply_view(query, view, json_pack("{s:o, s:o, s:o}",
        "collection", json_if(detail->dump_collection, json_count(detail->dump_collection)),
        "by_source", groups,
        "roots", view_list(query, view, &root_table, rows, is_cut)));
    /* clang-format on */
}

const struct route route_roots = {
    DETAIL_VIEW("roots"),
    .handle = show_roots,
    .summary = "Bytes kept alive by each source of roots, at the latest full collection and at each one; handles; "
               "pinned objects.",
    .parameters = { LIST_PARAMETERS },
    .tables = { &collection_table, &source_table, &handle_table, &pinned_table },
    .schema = "Roots",
    .needs = ASPECT_ROOT_MARKS,
};
const struct route route_dump_roots = {
    DETAIL_VIEW("dump-roots"),
    .handle = show_dump,
    .summary = "The roots of the latest heap dump that someone else caused, each with its source.",
    .parameters = { &source, LIST_PARAMETERS },
    .tables = { &root_table, &group_table },
    .schema = "DumpRoots",
    .needs = ASPECT_HEAP_DUMP,
};
