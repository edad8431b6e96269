#include "api/views/view.h"
#include "clr/assembly_name.h"
#include "common/hash.h"

enum { STATE_LOADED, STATE_UNLOADED };
static const char *const states[] = { "loaded", "unloaded", NULL };
static const struct parameter state = {
    "state", PARAMETER_CHOICE, NULL, 0, 0, states, "Only assemblies in this state."
};

static const struct table assembly_table = {
    .name = "assemblies",
    .texts = { "name", "version", "module", "path", "requester_name" },
    .amounts = { "loaded", "unloaded", "live", "bind_seconds", "dynamic", "collectible", "ready_to_run" },
    .sort = "loaded",
    .ascends = true,
    .preview = 20,
};
static const struct table failure_table = { .name = "failed_binds",
                                            .texts = { "simple_name", "name", "requester_name" },
                                            .amounts = { "count" },
                                            .sort = "count" };

/* What the journals say of one assembly. All but the first may be NULL. */
struct assembly {
    const struct entry *load, *module, *unload, *bind;
};

struct assemblies {
    struct assembly *items;
    size_t count;
};

static uint64_t name_key(const struct entry *entry, size_t index)
{
    AUTO_FREE char *name = entry_decoded(entry, index);
    return (hash_bytes(name, strlen(name)) + entry->tid) | 1;
}

/* A load is reported during the bind that causes it or just after, on the same thread. */
static void match_binds(struct assemblies *assemblies, const struct entries *entries)
{
    CLEANUP(id_map_clear) struct id_map lone_binds = { 0 }; /* both by name and thread */
    CLEANUP(id_map_clear) struct id_map lone_loads = { 0 };
    struct assembly *next = assemblies->items;
    for (size_t i = 0; i < entries->count; i++) {
        const struct entry *entry = entries->items[i];
        uint64_t found;
        if (entry->kind == ENTRY_ASSEMBLY) {
            uint64_t key = name_key(entry, 0);
            if (id_map_take(&lone_binds, key, &found))
                next->bind = (const struct entry *)(uintptr_t)found;
            else
                *id_map_add(&lone_loads, key, SIZE_MAX) = (uintptr_t)next;
            next++;
        } else if (entry->kind == ENTRY_BIND && entry->detail == BIND_SUCCEEDED) {
            uint64_t key = name_key(entry, 2);
            struct assembly *loaded =
                id_map_take(&lone_loads, key, &found) ? (struct assembly *)(uintptr_t)found : NULL;
            if (loaded && loaded->load->end_ns >= entry->start_ns)
                loaded->bind = entry;
            else
                *id_map_add(&lone_binds, key, SIZE_MAX) = (uintptr_t)entry;
        }
    }
}

static struct assemblies gather(const struct entries *entries)
{
    struct assemblies assemblies = { 0 };
    CLEANUP(id_map_clear) struct id_map positions = { 0 };
    for (size_t i = 0; i < entries->count; i++) {
        const struct entry *entry = entries->items[i];
        if (entry->kind == ENTRY_BIND)
            continue;
        uint64_t id = entry->kind == ENTRY_ASSEMBLY_UNLOAD ? ((const struct unload_body *)entry_body(entry))->key
                                                           : ((const struct load_body *)entry_body(entry))->assembly_id;
        uint64_t *position = id_map_add(&positions, id, SIZE_MAX);
        if (entry->kind == ENTRY_ASSEMBLY) {
            APPEND(assemblies.items, assemblies.count, (struct assembly){ .load = entry });
            if (position)
                *position = assemblies.count;
        } else if (position && *position && *position <= assemblies.count) {
            struct assembly *assembly = &assemblies.items[*position - 1];
            if (!assembly->unload) /* else the id has been used again, by one whose load is evicted */
                *(entry->kind == ENTRY_MODULE ? &assembly->module : &assembly->unload) = entry;
        }
    }
    if (assemblies.count)
        match_binds(&assemblies, entries);
    return assemblies;
}

static json_t *simple_name_json(const char *display_name)
{
    return json_text(assembly_name_parse(display_name ?: "").simple);
}

static json_t *assembly_json(const void *detail, const void *item)
{
    const struct assembly *assembly = item;
    AUTO_FREE char *full_name = entry_decoded(assembly->load, 0);
    AUTO_FREE char *path = assembly->module ? entry_decoded(assembly->module, 0) : must_strdup("");
    struct assembly_name name = assembly_name_parse(full_name);
    uint32_t flags = ((const struct load_body *)entry_body(assembly->load))->flags;
    uint32_t module_flags = assembly->module ? ((const struct load_body *)entry_body(assembly->module))->flags : 0;
    const struct entry *bind = assembly->bind;
    AUTO_FREE char *requester = bind ? entry_decoded(bind, 1) : NULL;
    /* clang-format off */
    return json_pack("{s:o, s:o, s:o, s:o, s:o, s:b, s:b, s:b, s:b, s:o, s:o, s:o, s:o, s:o}",
        "name", json_text(name.simple),
        "version", json_text(name.version),
        "full_name", json_text(full_name),
        "module", json_text(text_file_name(path)),
        "path", json_text(text_file_name(path) != path ? path : NULL),
        "dynamic", flags & ASSEMBLY_DYNAMIC,
        "collectible", flags & ASSEMBLY_COLLECTIBLE,
        "ready_to_run", flags & ASSEMBLY_READY_TO_RUN || module_flags & MODULE_READY_TO_RUN,
        "live", !assembly->unload,
        "loaded", event_time_json(detail, assembly->load->end_ns),
        "unloaded", assembly->unload ? event_time_json(detail, assembly->unload->end_ns) : json_null(),
        "bind_seconds", bind && bind->end_ns > bind->start_ns ? json_seconds(bind->end_ns - bind->start_ns) : json_null(),
        "requester", json_text(requester),
        "requester_name", simple_name_json(requester));
    /* clang-format on */
}

static json_t *failed_bind_json(const void *context, const void *item)
{
    (void)context;
    const struct topk_row *failure = item;
    /* clang-format off */
    return json_pack("{s:o, s:o, s:o, s:o, s:o}",
        "name", json_text(failure->name),
        "simple_name", simple_name_json(failure->name),
        "requester", json_text(failure->sample),
        "requester_name", simple_name_json(failure->sample),
        "count", json_count(failure->sums[0]));
    /* clang-format on */
}

/* For a process that has exited, those that were loaded until then. */
static json_t *live_json(const struct detail *detail)
{
    uint64_t at_exit = detail->modules.unloaded_at_exit;
    if (at_exit && detail_is_whole(detail))
        return json_count(total_of(detail, FIGURE_ASSEMBLIES_LIVE) + at_exit);
    return total_json(detail, FIGURE_ASSEMBLIES_LIVE);
}

static void show_loader(struct query *query)
{
    const struct detail *detail = query->detail;
    AUTO_ENTRIES struct entries entries = journals_select(
        &detail->journals, ENTRY_BIT(ASSEMBLY) | ENTRY_BIT(MODULE) | ENTRY_BIT(ASSEMBLY_UNLOAD) | ENTRY_BIT(BIND));
    for (size_t i = 0; i < detail->modules.loaded_count; i++)
        entries_add_kept(&entries, detail->modules.loaded[i]);
    struct assemblies all = gather(&entries);
    struct argument only = query_argument(query, &state);
    size_t kept = 0;
    for (size_t i = 0; i < all.count; i++)
        if (!only.text || (all.items[i].unload != NULL) == (only.number == STATE_UNLOADED))
            all.items[kept++] = all.items[i];
    struct rows rows = ROWS(all.items, kept, assembly_json, detail);
    rows.filtered_out = all.count - kept;
    const struct topk *failures = &detail->failed_binds;
    json_t *view = view_json(detail, LOADER_LOG_BITS);
    json_t *assemblies = view_list(query, view, &assembly_table, rows, view_has_evicted(detail, LOADER_LOG_BITS));
    json_t *failed = view_list(query, view, &failure_table,
                               ROWS(failures->rows, failures->count, failed_bind_json, NULL), topk_is_cut(failures));
    free(all.items);

    json_auto_t *totals = figures_json(&detail->view, &detail->view.summary->history.totals);
    bool knows_live = view_has(detail, view, "live", ASPECT_ASSEMBLY_UNLOADS);
    /* clang-format off */
    reply_view(query, view, json_pack("{s:O, s:o, s:o, s:o}",
        "totals", json_object_get(totals, "loader"),
        "live", json_if(knows_live, live_json(detail)),
        "failed_binds", json_if(view_has(detail, view, "failed_binds", ASPECT_BINDS), failed),
        "assemblies", assemblies));
    /* clang-format on */
}

const struct route route_loader = {
    DETAIL_VIEW("loader"),
    .handle = show_loader,
    .summary = "Assemblies with their modules, in the order of loading, and the binds that failed.",
    .parameters = { &state, LIST_PARAMETERS },
    .tables = { &assembly_table, &failure_table },
    .schema = "Loader",
    .needs = ASPECT_ASSEMBLY_LOADS,
};
