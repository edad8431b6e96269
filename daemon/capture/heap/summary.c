#include "capture/heap/summary.h"

#include "capture/heap/paths.h"
#include "capture/heap/retained.h"

#include <inttypes.h>

#define MAX_TYPES_SHOWN 5000
#define MAX_ROOTS_SHOWN 200
#define MAX_HOLDERS_SHOWN 3
#define TYPES_WITH_SEVERAL_HOLDERS 300
#define FIRST_STEPS_SHOWN 4
#define LAST_STEPS_SHOWN 12
#define UNNAMED "[unnamed]"

static const char *const root_kind_names[] = {
    [ROOT_STATIC] = "static",
    [ROOT_HANDLE] = "strong_handle",
    [ROOT_PINNED_HANDLE] = "pinned_handle",
    [ROOT_COUNTED_HANDLE] = "ref_counted_handle",
    [ROOT_STACK] = "stack",
    [ROOT_FINALIZER] = "finalizer_queue",
    [ROOT_OTHER] = "other",
};

struct type_row {
    uint32_t type;
    uint64_t count, bytes, retained;
    const struct holding *holdings;
    size_t holding_count;
};

struct analysis {
    const struct heap_dump *dump;
    bool has_graph;
    struct heap_paths paths;
    struct type_row *rows; /* owned; one for each name, the largest first */
    size_t row_count;
};

static json_t *type_name_json(const struct analysis *analysis, uint32_t type)
{
    return json_text(heap_dump_name(analysis->dump, type) ?: UNNAMED);
}

static json_t *root_json(const struct analysis *analysis, const struct path_step *first)
{
    return json_pack("{s:s, s:o, s:o}", "kind", root_kind_names[first->root_kind], "field",
                     json_text(heap_dump_name(analysis->dump, first->field)), "type",
                     type_name_json(analysis, first->type));
}

/* In a service, the way from a root to a singleton can be long. It is the end of such a path that names the owner. */
static json_t *path_json(const struct analysis *analysis, uint32_t last)
{
    const struct path_step *steps = analysis->paths.steps;
    uint32_t length = steps[last].length,
             skipped = (uint32_t)minus_or_zero(length, FIRST_STEPS_SHOWN + LAST_STEPS_SHOWN);
    json_t *path = json_array();
    for (uint32_t at = last; at != NO_STEP; at = steps[at].before) {
        const struct path_step *step = &steps[at];
        if (step->length > FIRST_STEPS_SHOWN && step->length <= FIRST_STEPS_SHOWN + skipped)
            continue;
        bool follows_gap = step->follows_gap || (skipped && step->length == FIRST_STEPS_SHOWN + skipped + 1);
        json_array_insert_new(path, 0,
                              json_pack("{s:o, s:o*, s:o*}", "type", type_name_json(analysis, step->type), "repeats",
                                        step->repeats ? json_true() : NULL, "follows_gap",
                                        follows_gap ? json_true() : NULL));
    }
    return path;
}

static json_t *holder_json(const struct analysis *analysis, const struct holding *holding)
{
    const struct path_step *steps = analysis->paths.steps;
    return json_pack("{s:o, s:o, s:o, s:o}", "root", root_json(analysis, &steps[steps[holding->step].first]), "count",
                     json_count(holding->count), "bytes", json_count(holding->bytes), "path",
                     path_json(analysis, holding->step));
}

static json_t *types_json(const struct analysis *analysis)
{
    json_t *types = json_array();
    for (size_t i = 0; i < MIN(analysis->row_count, MAX_TYPES_SHOWN); i++) {
        const struct type_row *row = &analysis->rows[i];
        size_t most_holders = i < TYPES_WITH_SEVERAL_HOLDERS ? MAX_HOLDERS_SHOWN : 1;
        json_t *holders = json_array();
        for (size_t j = 0; analysis->has_graph && j < MIN(row->holding_count, most_holders); j++)
            json_array_append_new(holders, holder_json(analysis, &row->holdings[j]));
        json_array_append_new(
            types, json_pack("{s:o, s:o, s:o, s:o, s:o}", "name", type_name_json(analysis, row->type), "count",
                             json_count(row->count), "bytes", json_count(row->bytes), "retained_bytes",
                             json_if(analysis->has_graph, json_count(row->retained)), "holders", holders));
    }
    return types;
}

static int by_held_bytes(const void *left, const void *right)
{
    const struct path_step *a = *(const struct path_step *const *)left, *b = *(const struct path_step *const *)right;
    if (a->held_bytes != b->held_bytes)
        return a->held_bytes > b->held_bytes ? -1 : 1;
    return a < b ? -1 : 1;
}

static void add_roots(json_t *summary, const struct analysis *analysis)
{
    AUTO_FREE const struct path_step **firsts = NULL;
    size_t count = 0;
    for (size_t i = 0; i < analysis->paths.step_count; i++)
        if (analysis->paths.steps[i].before == NO_STEP)
            APPEND(firsts, count, &analysis->paths.steps[i]);
    if (firsts)
        qsort(firsts, count, sizeof *firsts, by_held_bytes);

    json_t *roots = json_array();
    for (size_t i = 0; i < MIN(count, MAX_ROOTS_SHOWN); i++)
        json_array_append_new(roots,
                              json_pack("{s:o, s:o, s:o}", "root", root_json(analysis, firsts[i]), "count",
                                        json_count(firsts[i]->held_count), "bytes", json_count(firsts[i]->held_bytes)));
    json_object_set_new(summary, "roots", roots);
    json_object_set_new(summary, "roots_omitted", json_count(minus_or_zero(count, MAX_ROOTS_SHOWN)));
}

static int by_size(const void *left, const void *right)
{
    const struct type_row *a = left, *b = right;
    if (a->retained != b->retained)
        return a->retained > b->retained ? -1 : 1;
    if (a->bytes != b->bytes)
        return a->bytes > b->bytes ? -1 : 1;
    return a->type < b->type ? -1 : 1;
}

static void rank_types(struct analysis *analysis, const uint64_t *retained)
{
    const struct heap_dump *dump = analysis->dump;
    struct type_row *rows = analysis->rows = must_zalloc((dump->name_count + 1) * sizeof *rows);
    for (size_t i = 0; i < dump->type_count; i++) {
        rows[dump->types[i].name].count += dump->types[i].count;
        rows[dump->types[i].name].bytes += dump->types[i].bytes;
    }
    for (size_t i = 0; i < analysis->paths.holding_count; i++) {
        const struct holding *holding = &analysis->paths.holdings[i];
        if (!rows[holding->type].holding_count++)
            rows[holding->type].holdings = holding;
    }
    for (uint32_t type = 0; type <= dump->name_count; type++) {
        rows[type].type = type;
        rows[type].retained = retained ? retained[type] : 0;
        if (rows[type].count)
            rows[analysis->row_count++] = rows[type];
    }
    qsort(rows, analysis->row_count, sizeof *rows, by_size);
}

static json_t *notes_json(const struct analysis *analysis, const char *shortfall)
{
    const struct heap_dump *dump = analysis->dump;
    json_t *notes = json_array();
    if (shortfall)
        json_array_append_new(
            notes,
            json_sprintf("%s So counts and sizes are too low, and there are no retained sizes or paths.", shortfall));
    else if (heap_dump_is_too_large(dump))
        json_array_append_new(notes, json_sprintf("Retained sizes and paths would take %s, and clrwatch may use %s; "
                                                  "see max_memory in [heap]. Counts and sizes are whole.",
                                                  size_format((double)dump->needed_bytes).text,
                                                  size_format((double)dump->max_bytes).text));
    for (size_t i = 0; i < analysis->row_count; i++)
        if (!analysis->rows[i].type)
            json_array_append_new(notes, json_sprintf("The types of %" PRIu64 " objects have no name, and count as %s.",
                                                      analysis->rows[i].count, UNNAMED));
    if (analysis->paths.objects_left_out)
        json_array_append_new(notes, json_sprintf("There were too many different paths to follow %" PRIu64 " objects.",
                                                  analysis->paths.objects_left_out));
    return notes;
}

json_t *heap_summary_json(struct heap_dump *dump, const char *shortfall)
{
    if (!shortfall && !heap_dump_is_consistent(dump))
        shortfall = "The runtime's events do not fit together.";
    struct analysis analysis = { .dump = dump, .has_graph = !shortfall && !heap_dump_is_too_large(dump) };
    AUTO_FREE uint64_t *retained = NULL;
    if (analysis.has_graph) {
        CLEANUP(heap_graph_clear) struct heap_graph graph = heap_graph_from(dump);
        retained = retained_by_type(&graph);
        analysis.paths = heap_paths_find(&graph);
    }
    heap_dump_drop_graph(dump);
    rank_types(&analysis, retained);

    json_t *notes = notes_json(&analysis, shortfall);
    /* clang-format off */
    json_t *summary = json_pack("{s:b, s:o, s:o, s:o, s:o, s:o, s:o}",
        "complete", !json_array_size(notes),
        "notes", notes,
        "objects", json_count(dump->objects_seen),
        "bytes", json_count(dump->bytes_seen),
        "references", json_count(dump->references_seen),
        "types", types_json(&analysis),
        "types_omitted", json_count(minus_or_zero(analysis.row_count, MAX_TYPES_SHOWN)));
    /* clang-format on */
    add_roots(summary, &analysis);
    heap_paths_clear(&analysis.paths);
    free(analysis.rows);
    return summary;
}
