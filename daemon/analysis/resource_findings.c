#include "analysis/resource_findings.h"

#include "common/buffer_text.h"
#include "stats/memory_trend.h"
#include "stats/names.h"

#include <inttypes.h>

#define NEAR_LIMIT 0.85
#define GROWTH_PERIOD (2 * MINUTE)
#define LEAST_GROWTH (30 * MIB)
#define THROTTLED_SHARE 0.25
#define THROTTLED_SPAN (5 * MINUTE)
#define LEAKED_OF_ONE_NAME 50
#define NAMES_COMPARED 1024
#define NAMES_SHOWN 3

static char *with_heap_advice(const struct detail *detail, const char *predicate)
{
    const struct identity *identity = &detail->view.summary->identity;
    if (!detail->view.summary->coverage.is_in_proc)
        return must_format("The process %s.", predicate);
    return must_format("The process %s. `clrwatch heap %u` shows what holds its managed memory.", predicate,
                       identity->host_pid);
}

char *find_memory_near_limit(const struct detail *detail)
{
    const struct figures *totals = &detail->view.summary->history.totals;
    struct memory_room room = memory_room_of(totals);
    if (memory_room_share(room) <= NEAR_LIMIT)
        return NULL;
    AUTO_FREE char *fullness = memory_room_text(room);
    AUTO_FREE char *predicate = must_format(
        "%s%s", fullness,
        memory_share_is_confirmed(totals, NEAR_LIMIT) ? "" : ", although no full collection has confirmed this yet");
    return with_heap_advice(detail, predicate);
}

char *find_heap_growth(const struct detail *detail)
{
    const struct summary *summary = detail->view.summary;
    AUTO_ENTRIES struct entries collections = journals_select(&detail->journals, ENTRY_BIT(COLLECTION));
    struct floors floors = { 0 };
    for (size_t i = 0; i < collections.count; i++) {
        const struct collection_body *body = entry_body(collections.items[i]);
        if (body->has_heap && body->generation == CLR_OLDEST_GENERATION)
            floors_note(&floors, collections.items[i]->end_ns, clr_survived_bytes(&body->heap), GROWTH_PERIOD,
                        LEAST_GROWTH);
    }
    struct growth growth = floors_growth(&floors, &summary->history.totals, detail->view.end_ns, GROWTH_PERIOD);
    if (growth.shape != GROWTH_STEADY)
        return NULL;
    AUTO_FREE char *predicate = growth_text(growth, &summary->history.totals);
    return with_heap_advice(detail, predicate);
}

char *find_cpu_throttling(const struct detail *detail)
{
    struct window window = view_window(&detail->view, THROTTLED_SPAN);
    uint64_t span_ns = window.to_ns - window.from_ns;
    double share = figure_value(&window.figures, FIGURE_EXHAUSTED) / to_seconds(MAX(span_ns, SECOND));
    if (span_ns < 30 * SECOND || share <= THROTTLED_SHARE)
        return NULL;
    return must_format("In the last %.0f s, its cgroup used up its quota of %.2f CPUs in %.0f %% of the scheduler's "
                       "periods. The process itself used %.2f.",
                       to_seconds(span_ns), figure_value(&window.figures, FIGURE_CPU_LIMIT), 100 * MIN(share, 1),
                       figure_value(&window.figures, FIGURE_CPU_TIME) / to_seconds(span_ns));
}

/* Cuts a full name to the simple one, with # for each number, hash or GUID in it. */
static void fold_name(char *name)
{
    name[strcspn(name, ",")] = '\0';
    char *out = name;
    for (const char *at = name; *at;) {
        size_t word = strspn(at, "0123456789abcdefABCDEF-"), digits = strspn(at, "0123456789");
        size_t folded = word >= 8 && strcspn(at, "0123456789") < word ? word : digits;
        char first = *at;
        at += MAX(folded, 1);
        *out++ = folded ? '#' : first;
    }
    *out = '\0';
}

char *find_leaked_assemblies(const struct detail *detail)
{
    CLEANUP(topk_clear) struct topk names = { 0 };
    for (size_t i = 0; i < detail->modules.loaded_count; i++) {
        AUTO_FREE char *name = entry_decoded(detail->modules.loaded[i], 0);
        fold_name(name);
        count_name(&names, raw_text_of(name), 0, NAMES_COMPARED);
    }
    topk_sort(&names, 0);
    CLEANUP(buffer_clear) struct buffer text = { 0 };
    for (size_t i = 0; i < MIN(names.count, NAMES_SHOWN) && names.rows[i].sums[0] >= LEAKED_OF_ONE_NAME; i++)
        buffer_format(&text, "%s at least %" PRIu64 " named %s", i ? "," : "Assemblies that are still loaded include",
                      names.rows[i].sums[0], names.rows[i].name);
    if (!text.size)
        return NULL;
    buffer_append_text(&text, ".");
    return buffer_take_text(&text);
}
