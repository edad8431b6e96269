#include "capture/callers.h"

#include "common/clock.h"

#define MAX_CALLERS 10
#define PATIENCE_FOR_LINES (5 * SECOND)

/* Whom one stack is put down to. */
struct blame {
    const struct sample *sample;
    size_t depth;              /* of the frame in the sample */
    const struct frame *frame; /* NULL if nobody */
    const struct library *library;
    const struct doubt *doubt; /* why the caller may be another, and what would settle it; NULL if it is certain */
};

/* The stacks of one return address, or of all those in one frame. */
struct group {
    struct blame example;
    double example_weight; /* of the part that the example stands for, which is the heaviest */
    double weight, uncertain_weight;
    const struct doubt *doubt; /* of the first part that has one */
};

struct groups {
    struct group *items; /* owned */
    size_t count;
    struct id_map positions;
};

/* The innermost package is the one that did the work. A part of .NET counts only where there is no package. */
static const struct library *library_below(const struct sample *sample, size_t depth, struct symbols *symbols)
{
    const struct library *found = NULL;
    for (size_t i = 0; i < depth; i++) {
        const struct library *library = symbols_find(symbols, sample->addresses[i])->library;
        if (library && !library->is_part_of_dotnet)
            return library;
        found = found ?: library;
    }
    return found;
}

/* The innermost frame of the application. Failing that, the innermost that may be one. After an await inside a package
 * there is neither, and the package's outermost frame says at least what the application has asked of it. */
static struct blame blame_for(const struct sample *sample, struct symbols *symbols)
{
    static const struct doubt after_await = {
        .reason = "The stack holds no frame of the application, as happens after an await in a library. The "
                  "application's caller is whichever method awaits this one."
    };
    static const struct doubt presumed = {
        .reason = "A thread slept here through the whole capture, in a call into the runtime or into native code. That "
                  "is how a wait for a lock looks, but before .NET 10 nothing tells it from other such calls."
    };
    struct blame unnamed = { 0 }, package = { 0 };
    for (size_t i = 0; i < sample->depth; i++) {
        const struct frame *frame = symbols_find(symbols, sample->addresses[i]);
        struct blame here = { .sample = sample,
                              .depth = i,
                              .frame = frame,
                              .doubt = frame->ownership == MAYBE_APPLICATION ? frame->name_problem : &after_await };
        if (frame->ownership == APPLICATION) {
            here.doubt = sample->is_presumed ? &presumed : unnamed.doubt;
            here.library = library_below(sample, i, symbols);
            return here;
        }
        if (frame->ownership == MAYBE_APPLICATION && !unnamed.frame)
            unnamed = here;
        if (frame->method && frame->library && !frame->library->is_part_of_dotnet)
            package = here;
    }
    struct blame blame = unnamed.frame ? unnamed : package;
    if (blame.frame)
        blame.library = library_below(sample, blame.depth + 1, symbols);
    return blame;
}

static void groups_add(struct groups *groups, uint64_t key, const struct group *part)
{
    uint64_t *position = id_map_add(&groups->positions, key ?: 1, SIZE_MAX);
    if (!*position) {
        APPEND(groups->items, groups->count, (struct group){ .example = part->example });
        *position = groups->count;
    }
    struct group *group = &groups->items[*position - 1];
    group->weight += part->weight;
    group->uncertain_weight += part->uncertain_weight;
    group->doubt = group->doubt ?: part->doubt;
    if (part->weight > group->example_weight) {
        group->example = part->example;
        group->example_weight = part->weight;
    }
}

static void groups_clear(struct groups *groups)
{
    free(groups->items);
    id_map_clear(&groups->positions);
}

static int heaviest_first(const void *left, const void *right)
{
    const struct group *a = left, *b = right;
    return (a->weight < b->weight) - (a->weight > b->weight);
}

/* The methods with which code waits or compiles are thin wrappers that get inlined, so the next frame often has
 * another name than the call in the source. Monitor.Enter may have no frame at all. */
static enum call_effect effect_of(enum stack_kind kind, const struct frame *callee, bool has_il_range)
{
    const char *type = callee && callee->type ? callee->type : "";
    if (kind == STACKS_CONTENTION)
        return EFFECT_TAKES_LOCK;
    if (kind == STACKS_WALL && (text_starts_with(type, "System.Threading.") ||
                                text_starts_with(type, "System.Runtime.CompilerServices.TaskAwaiter")))
        return EFFECT_WAITS;
    /* Once it is optimised, the compiler of expressions leaves by a tail call, and so has no frame. */
    bool may_compile = text_starts_with(type, "System.Linq.Expressions.") ||
                       text_equal(type, "System.Reflection.Emit.DynamicMethod") || (!*type && has_il_range);
    return kind == STACKS_JIT && may_compile ? EFFECT_COMPILES : EFFECT_UNKNOWN;
}

static struct source_line line_of(const struct blame *blame, enum stack_kind kind, struct symbols *symbols,
                                  const struct process_files *files, uint64_t deadline_ns, int cancel_fd)
{
    struct source_line none = { 0 };
    struct line_query query;
    const uint64_t *addresses = blame->sample->addresses;
    if (blame->frame->ownership == NOT_APPLICATION) {
        fail(&none.problem, "The stack holds no frame of the application, as happens after an await in a library.");
        return none;
    }
    if (!symbols_locate(symbols, addresses[blame->depth], &query, &none.problem))
        return none;
    if (!files) {
        fail(&none.problem, "The process's files could not be reached.");
        return none;
    }
    const struct frame *callee = blame->depth ? symbols_find(symbols, addresses[blame->depth - 1]) : NULL;
    if (callee && callee->method) {
        FORMAT(query.callee_type, "%s", callee->type);
        FORMAT(query.callee_method, "%s", callee->method);
    }
    query.effect = effect_of(kind, callee, query.has_il_range);
    return line_find(files, &query, deadline_ns, cancel_fd);
}

static json_t *names_json(const struct sample *sample, struct symbols *symbols)
{
    const struct frame *frames[MAX_STACK_DEPTH];
    json_t *names = json_array();
    for (size_t i = symbols_name_stack(symbols, sample, frames); i-- > 0;)
        json_array_append(names, json_object_get(frames[i]->json, "name"));
    return names;
}

static json_t *caller_json(const struct group *caller, double total, const struct source_line *line,
                           struct symbols *symbols, bool has_rundown)
{
    static const char *const line_kinds[] = {
        [LINE_OF_CALL] = "call", [LINE_OF_MATCHED_CALL] = "matched_call", [LINE_OF_METHOD] = "method"
    };
    const struct blame *example = &caller->example;
    bool is_uncertain = caller->uncertain_weight > caller->weight / 10;
    bool rundown_gives_line = !has_rundown && line->kind == LINE_OF_METHOD;
    /* clang-format off */
    return json_pack("{s:O, s:o, s:O, s:o, s:o, s:s?, s:o, s:s?, s:f, s:b, s:s?, s:s?, s:o}",
        "method", json_object_get(example->frame->json, "name"),
        "runtime_method", json_text(example->frame->runtime_name),
        "module", json_object_get(example->frame->json, "module"),
        "file", json_text(line->file),
        "line", json_if(line->kind != LINE_NONE, json_count(line->number)),
        "line_kind", line_kinds[line->kind],
        "line_problem", json_text(line->problem.text),
        "library", example->library ? example->library->name : NULL,
        "share", caller->weight / total,
        "uncertain", is_uncertain,
        "uncertain_because", is_uncertain ? caller->doubt->reason : NULL,
        "remedy", is_uncertain ? caller->doubt->remedy : rundown_gives_line ? REMEDY_RUNDOWN : NULL,
        "stack", names_json(example->sample, symbols));
    /* clang-format on */
}

json_t *callers_json(const struct samples *samples, struct symbols *symbols, const struct process_files *files,
                     int cancel_fd)
{
    CLEANUP(groups_clear) struct groups sites = { 0 };
    CLEANUP(groups_clear) struct groups callers = { 0 };
    double total = 0;
    for (const struct sample *sample = samples->table; sample; sample = sample->hh.next) {
        struct blame blame = blame_for(sample, symbols);
        struct group one = { .example = blame,
                             .weight = sample->weight,
                             .uncertain_weight = blame.doubt ? sample->weight : 0,
                             .doubt = blame.doubt };
        total += sample->weight;
        if (blame.frame && sample->weight > 0)
            groups_add(&sites, sample->addresses[blame.depth], &one);
    }
    for (size_t i = 0; i < sites.count; i++)
        groups_add(&callers, (uintptr_t)sites.items[i].example.frame, &sites.items[i]);
    if (callers.count)
        qsort(callers.items, callers.count, sizeof *callers.items, heaviest_first);

    json_t *rows = json_array();
    uint64_t deadline_ns = monotonic_ns() + PATIENCE_FOR_LINES;
    for (size_t i = 0; i < MIN(callers.count, MAX_CALLERS); i++) {
        struct source_line line =
            line_of(&callers.items[i].example, samples->kind, symbols, files, deadline_ns, cancel_fd);
        json_array_append_new(rows, caller_json(&callers.items[i], total, &line, symbols, samples->has_whole_rundown));
    }
    return rows;
}
