#include "analysis/timeline.h"

#include "common/base.h"

const char *const step_kind_names[] = { "jit", "r2r_found", "r2r_not_found", "assembly", "bind", "type", NULL };

static enum step_kind kind_of(const struct entry *entry)
{
    switch (entry->kind) {
    case ENTRY_METHOD:
        return STEP_JIT;
    case ENTRY_R2R_LOOKUP:
        return entry->detail ? STEP_R2R_FOUND : STEP_R2R_NOT_FOUND;
    case ENTRY_ASSEMBLY:
        return STEP_ASSEMBLY;
    case ENTRY_BIND:
        return STEP_BIND;
    default:
        return STEP_TYPE;
    }
}

static int parents_first(const void *left, const void *right)
{
    const struct entry *a = ((const struct step *)left)->entry, *b = ((const struct step *)right)->entry;
    if (a->tid != b->tid)
        return a->tid < b->tid ? -1 : 1;
    if (a->start_ns != b->start_ns)
        return a->start_ns < b->start_ns ? -1 : 1;
    return (a->end_ns < b->end_ns) - (a->end_ns > b->end_ns);
}

static uint64_t end_of(const struct step *step)
{
    return step->entry->start_ns + step->inclusive_ns;
}

static void nest(struct steps *steps)
{
    AUTO_FREE struct step **open = must_zalloc(steps->count * sizeof *open);
    uint32_t depth = 0;
    for (struct step *step = steps->items; step < steps->items + steps->count; step++) {
        const struct entry *entry = step->entry;
        while (depth && (open[depth - 1]->entry->tid != entry->tid || end_of(open[depth - 1]) <= entry->start_ns))
            depth--;
        struct step *parent = depth ? open[depth - 1] : NULL;
        /* A child outlasts its parent only if a start was paired with the wrong end. */
        uint64_t end_ns = parent ? MIN(entry->end_ns, end_of(parent)) : entry->end_ns;
        step->inclusive_ns = step->exclusive_ns = minus_or_zero(end_ns, entry->start_ns);
        step->depth = depth;
        if (parent)
            parent->exclusive_ns -= step->inclusive_ns;
        else
            steps->outermost_ns += step->inclusive_ns;
        open[depth++] = step;
    }
}

struct steps timeline_build(const struct journals_copy *journals, const struct timeline_filter *filter)
{
    AUTO_ENTRIES struct entries entries =
        journals_select(journals, ENTRY_BIT(METHOD) | ENTRY_BIT(R2R_LOOKUP) | ENTRY_BIT(ASSEMBLY) | ENTRY_BIT(BIND) |
                                      ENTRY_BIT(TYPE_LOAD));
    for (size_t i = 0; i < filter->kept_count && filter->kept[i]; i++)
        entries_add_kept(&entries, filter->kept[i]);
    struct steps steps = { .items = must_zalloc(entries.count * sizeof *steps.items) };
    for (size_t i = 0; i < entries.count; i++) {
        const struct entry *entry = entries.items[i];
        if (filter->kinds >> kind_of(entry) & 1 && (!filter->tid || entry->tid == filter->tid) &&
            entry->end_ns >= filter->from_ns && entry->start_ns <= filter->to_ns)
            steps.items[steps.count++] = (struct step){ .entry = entry, .kind = kind_of(entry) };
    }
    qsort(steps.items, steps.count, sizeof *steps.items, parents_first);
    nest(&steps);
    return steps;
}

void steps_free(struct steps *steps)
{
    free(steps->items);
}

/* Whether a short step belongs to the bar before it: as a child, or as a sibling that follows closely. */
static bool joins(const struct bar *bar, const struct step *step, uint64_t below_ns, bool ignores_depth)
{
    uint64_t start_ns = step->entry->start_ns;
    return step->inclusive_ns < below_ns && bar->longest->inclusive_ns < below_ns &&
           bar->longest->entry->tid == step->entry->tid &&
           (start_ns < bar->end_ns ||
            ((step->depth == bar->depth || ignores_depth) && start_ns - bar->end_ns < below_ns));
}

static void merge(struct bars *bars, const struct steps *steps, bool ignores_depth)
{
    bars->count = 0;
    struct bar *bar = NULL;
    for (const struct step *step = steps->items; step < steps->items + steps->count; step++) {
        if (!bar || !joins(bar, step, bars->merged_below_ns, ignores_depth)) {
            bar = &bars->items[bars->count++];
            *bar = (struct bar){ .longest = step, .start_ns = step->entry->start_ns, .depth = step->depth };
        }
        if (step->inclusive_ns > bar->longest->inclusive_ns)
            bar->longest = step;
        bar->end_ns = MAX(bar->end_ns, end_of(step));
        bar->exclusive_ns += step->exclusive_ns;
        bar->steps++;
    }
}

struct bars timeline_bars(const struct steps *steps, size_t most)
{
    uint64_t first_ns = UINT64_MAX, last_ns = 0;
    for (size_t i = 0; i < steps->count; i++) {
        first_ns = MIN(first_ns, steps->items[i].entry->start_ns);
        last_ns = MAX(last_ns, end_of(&steps->items[i]));
    }
    uint64_t span_ns = MIN(minus_or_zero(last_ns, first_ns), UINT64_MAX / 4);
    struct bars bars = { .items = must_zalloc(steps->count * sizeof *bars.items) };
    merge(&bars, steps, false);
    while (bars.count > most && bars.merged_below_ns <= span_ns) {
        bars.merged_below_ns = MAX(2 * bars.merged_below_ns, MICROSECOND);
        merge(&bars, steps, bars.merged_below_ns > span_ns);
    }
    return bars;
}

char *step_name(const struct step *step)
{
    bool is_method = step->kind == STEP_JIT || step->kind == STEP_R2R_FOUND || step->kind == STEP_R2R_NOT_FOUND;
    return is_method ? entry_method_name(step->entry, 0, true) : entry_decoded(step->entry, 0);
}
