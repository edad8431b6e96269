#include "capture/stacks_json.h"

#include <inttypes.h>
#include <math.h>

#define MAX_LISTED 1000

struct stack {
    double weight;
    size_t depth;
    UT_hash_handle hh;
    const struct frame *frames[]; /* the innermost first */
};

static int heaviest_stack_first(const struct stack *a, const struct stack *b)
{
    return (a->weight < b->weight) - (a->weight > b->weight);
}

/* Many stacks of addresses are one stack of names. */
static struct stack *named_stacks(const struct samples *samples, struct symbols *symbols, struct arena *arena)
{
    struct stack *table = NULL;
    for (const struct sample *sample = samples->table; sample; sample = sample->hh.next) {
        if (sample->weight <= 0)
            continue;
        struct stack *known, *stack = arena_zalloc(arena, sizeof *stack + sample->depth * sizeof *stack->frames);
        stack->depth = symbols_name_stack(symbols, sample, stack->frames);
        HASH_FIND(hh, table, stack->frames, stack->depth * sizeof *stack->frames, known);
        if (!known)
            HASH_ADD(hh, table, frames, stack->depth * sizeof *stack->frames, stack);
        (known ?: stack)->weight += sample->weight;
    }
    HASH_SORT(table, heaviest_stack_first);
    return table;
}

static json_t *frames_json(const struct stack *stack)
{
    json_t *frames = json_array();
    for (size_t i = stack->depth; i-- > 0;)
        json_array_append(frames, stack->frames[i]->json);
    return frames;
}

static json_t *stack_json(double weight, json_t *frames)
{
    return json_pack("{s:f, s:o}", "weight", round(weight), "frames", frames);
}

static json_t *placeholder_json(const char *name)
{
    return json_pack("[{s:s, s:n, s:b}]", "name", name, "module", "application", false);
}

static json_t *list_json(const struct stack *stacks)
{
    json_t *rows = json_array();
    double rest = 0;
    for (const struct stack *stack = stacks; stack; stack = stack->hh.next)
        if (json_array_size(rows) == MAX_LISTED || stack->weight < 1)
            rest += stack->weight;
        else
            json_array_append_new(
                rows,
                stack_json(stack->weight, stack->depth ? frames_json(stack) : placeholder_json("[no managed frames]")));
    if (rest >= 1)
        json_array_append_new(rows, stack_json(rest, placeholder_json("[other stacks]")));
    return rows;
}

/* Without the messages, which can hold secrets. */
static json_t *types_json(const struct samples *samples)
{
    CLEANUP(topk_clear) struct topk types = topk_copy(&samples->exception_types);
    topk_sort(&types, 0);
    json_t *rows = json_array();
    for (size_t i = 0; i < types.count; i++)
        json_array_append_new(rows, json_pack("{s:o, s:o}", "type", json_text(types.rows[i].name), "count",
                                              json_count(types.rows[i].sums[0])));
    return rows;
}

/* Unnamed frames further out are common, and take nothing from the answer. */
static bool gap_hides_a_caller(const json_t *callers, const char *gap)
{
    size_t i;
    const json_t *caller;
    json_array_foreach(callers, i, caller)
        if (text_equal(json_text_at(caller, "uncertain_because"), gap))
            return true;
    return false;
}

static const char *remedy_for_names(const struct stack *stacks, bool has_rundown)
{
    for (const struct stack *stack = stacks; stack && !has_rundown; stack = stack->hh.next)
        for (size_t i = 0; i < stack->depth; i++)
            if (stack->frames[i]->name_problem)
                return stack->frames[i]->name_problem->remedy;
    return NULL;
}

static const char *why_no_callers(const struct stack *stacks)
{
    if (!stacks)
        return "The process had no event of this kind during the capture. A longer one may catch some.";
    for (const struct stack *stack = stacks; stack; stack = stack->hh.next)
        if (stack->depth)
            return "No stack holds a frame of the application. The work runs on a thread or after an await of the "
                   "framework, or in generated code, or framework_modules matches the application. The outermost "
                   "frames say which.";
    return "No stack holds a managed frame: the runtime did this work on its own threads, as it does for tier-ups.";
}

json_t *stacks_json(const struct capture *capture, struct symbols *symbols, json_t *callers,
                    const struct identity *identity, bool has_asked_for_rundown)
{
    CLEANUP(arena_clear) struct arena arena = { 0 };
    struct stack *stacks = named_stacks(&capture->samples, symbols, &arena);
    double total = 0;
    for (const struct stack *stack = stacks; stack; stack = stack->hh.next)
        total += stack->weight;

    json_t *notes = json_array();
    if (capture->cut_short)
        json_array_append_new(notes, json_string(capture->cut_short));
    if (capture->caveat)
        json_array_append_new(notes, json_string(capture->caveat));
    if (capture->events_lost)
        json_array_append_new(notes, json_sprintf("%" PRIu64 " events found no room.", capture->events_lost));
    if (has_asked_for_rundown && !capture->samples.has_whole_rundown)
        json_array_append_new(notes, json_string("The rundown is incomplete, so some frames may lack their names."));
    const struct doubt *gap = symbols_gap(symbols);
    if (gap && gap_hides_a_caller(callers, gap->reason))
        json_array_append_new(notes, json_string(gap->reason));

    /* clang-format off */
    json_t *json = json_pack("{s:o, s:s, s:o, s:o, s:s, s:f, s:b, s:o, s:b, s:s?, s:o, s:s?, s:o, s:o}",
        "process_id", json_text(identity->id),
        "kind", stack_kind_names[capture->samples.kind],
        "started", json_time(capture->started_ns + identity->clock_offset_ns),
        "seconds", json_seconds(capture->ended_ns - capture->started_ns),
        "unit", stack_kind_units[capture->samples.kind],
        "total", round(total),
        "complete", !json_array_size(notes),
        "notes", notes,
        "rundown", has_asked_for_rundown,
        "remedy", remedy_for_names(stacks, capture->samples.has_whole_rundown),
        "callers", callers,
        "callers_problem", json_array_size(callers) ? NULL : why_no_callers(stacks),
        "by_type", json_if(capture->samples.kind == STACKS_EXCEPTIONS, types_json(&capture->samples)),
        "stacks", list_json(stacks));
    /* clang-format on */
    HASH_CLEAR(hh, stacks);
    return json;
}
