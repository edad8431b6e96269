#include "analysis/findings.h"

#include "analysis/resource_findings.h"
#include "analysis/wait_findings.h"
#include "clr/assembly_name.h"
#include "common/base.h"
#include "common/text.h"

#include <inttypes.h>

#define MB 1e6
#define MAX_MODULES_COMPARED 64

static uint64_t total_of(const struct detail *detail, enum figure figure)
{
    return figure_amount(&detail->view.summary->history.totals, figure);
}

/* Each check returns its evidence, or NULL if there is nothing to point at. */

static char *unbounded_compilation(const struct detail *detail)
{
    if (total_of(detail, FIGURE_UNBOUNDED) < 1000 || !detail->families.count)
        return NULL;
    const struct topk_row *largest = detail->families.rows;
    return must_format("%" PRIu64 " methods were generated at run time, %" PRIu64 " of them %s. %s",
                       total_of(detail, FIGURE_UNBOUNDED), largest->sums[SUM_METHODS], largest->name,
                       cause_advice(largest->tag));
}

static char *induced_collections(const struct detail *detail)
{
    uint64_t induced = detail->gc.induced_by_generation[2];
    if (induced < 3)
        return NULL;
    uint64_t unforced = detail->gc.by_reason[GC_INDUCED_NOT_FORCED];
    return must_format("%" PRIu64 " of %" PRIu64 " generation 2 collections were asked for by the program.%s", induced,
                       total_of(detail, FIGURE_GEN2),
                       unforced ? " Those with the reason induced_not_forced come from GC.AddMemoryPressure, or from a "
                                  "GC.Collect that is optimized or does not block."
                                : "");
}

static char *large_objects(const struct detail *detail)
{
    double large = (double)total_of(detail, FIGURE_ALLOCATED_LARGE), all = (double)total_of(detail, FIGURE_ALLOCATED);
    return large < 50 * MB || large < 0.1 * all
               ? NULL
               : must_format("%s, or %.0f %% of all allocation, went to the large object heap.",
                             size_format(large).text, 100 * large / all);
}

static char *failed_binds(const struct detail *detail)
{
    const struct topk_row *worst = detail->failed_binds.rows;
    uint64_t all = total_of(detail, FIGURE_BINDS_FAILED);
    if (!detail->failed_binds.count || (worst->sums[0] < 3 && all < 20))
        return NULL;
    return must_format("%" PRIu64 " binds failed, %" PRIu64 " of them for %s.", all, worst->sums[0],
                       assembly_name_parse(worst->name).simple);
}

/* A sentence that names the module with the most such methods, or none. The caller frees it. */
static char *usual_module(const struct detail *detail, bool (*is_meant)(uint32_t flags))
{
    AUTO_ENTRIES struct entries methods = journals_select(&detail->journals, ENTRY_BIT(METHOD));
    CLEANUP(topk_clear) struct topk modules = { 0 };
    for (size_t i = 0; i < methods.count; i++) {
        const struct method_body *method = entry_body(methods.items[i]);
        if (is_meant(method->flags))
            topk_row(&modules, method->module_serial, MAX_MODULES_COMPARED)->sums[0]++;
    }
    topk_sort(&modules, 0);
    const char *name = modules.count ? detail_module_name(detail, (uint32_t)modules.rows->key) : NULL;
    return name ? must_format(" %s has the most.", name) : must_strdup("");
}

static bool is_unoptimised(uint32_t flags)
{
    return clr_method_tier(flags) == TIER_MINOPTS;
}

static char *unoptimised_code(const struct detail *detail)
{
    uint64_t count = total_of(detail, FIGURE_TIER_MINOPTS);
    if (count < 10)
        return NULL;
    AUTO_FREE char *where = usual_module(detail, is_unoptimised);
    return must_format("%" PRIu64 " methods were compiled with no optimisation and will never tier up.%s", count,
                       where);
}

static bool is_rejected(uint32_t flags)
{
    return flags & METHOD_PRECOMPILED_REJECTED;
}

static char *precompiled_rejected(const struct detail *detail)
{
    uint64_t count = detail->jit.precompiled_rejected;
    if (count < 20 || count < total_of(detail, FIGURE_JIT_METHODS) / 20) /* a healthy process has a few */
        return NULL;
    AUTO_FREE char *where = usual_module(detail, is_rejected);
    return must_format("%" PRIu64 " methods had precompiled code that the runtime would not use.%s", count, where);
}

static char *failed_compilations(const struct detail *detail)
{
    if (!detail->jit.failed)
        return NULL;
    AUTO_ENTRIES struct entries failures = journals_select(&detail->journals, ENTRY_BIT(FAILED_METHOD));
    AUTO_FREE char *latest = failures.count ? entry_method_name(failures.items[failures.count - 1], 0, false) : NULL;
    return must_format("%" PRIu64 " %s started and never finished%s%s.", detail->jit.failed,
                       detail->jit.failed == 1 ? "compilation" : "compilations",
                       latest ? ", most recently that of " : "", latest ?: "");
}

static char *pinning(const struct detail *detail)
{
    uint32_t count = detail->view.summary->distributions.heap.pinned_objects;
    const char *type =
        detail_covers(detail, ASPECT_PINNING) && detail->pinned_types.count ? detail->pinned_types.rows->name : NULL;
    return count < 100 ? NULL
                       : must_format("The latest collection met %u pinned objects%s%s.", count,
                                     type ? "; most pinned bytes are of " : "", type ?: "");
}

/* Minima of the older and the newer half, since handles also come and go. */
static char *handle_growth(const struct detail *detail)
{
    AUTO_ENTRIES struct entries collections = journals_select(&detail->journals, ENTRY_BIT(COLLECTION));
    uint32_t least[2] = { UINT32_MAX, UINT32_MAX };
    for (size_t i = 0; i < collections.count; i++) {
        const struct collection_body *body = entry_body(collections.items[i]);
        size_t half = 2 * i >= collections.count;
        if (body->has_heap)
            least[half] = MIN(least[half], body->heap.handles);
    }
    return collections.count < 4 || least[1] == UINT32_MAX || minus_or_zero(least[1], least[0]) < 1000
               ? NULL
               : must_format("Over the last %zu collections, the least number of GC handles rose from %u to %u.",
                             collections.count, least[0], least[1]);
}

static const struct {
    const char *code, *title;
    enum aspect needs;
    char *(*evidence)(const struct detail *detail);
} checks[] = {
    { FINDING_OF_STORM, "Much code is generated at run time", ASPECT_JIT, unbounded_compilation },
    { "induced-collections", "The program forces full collections", ASPECT_GC_REASONS, induced_collections },
    { "large-objects", "Heavy allocation of large objects", ASPECT_ALLOCATIONS, large_objects },
    { "failed-binds", "A bind fails again and again", ASPECT_BINDS, failed_binds },
    { "unoptimised-code", "Code runs unoptimised", ASPECT_JIT, unoptimised_code },
    { "precompiled-code-rejected", "ReadyToRun code is rejected", ASPECT_JIT, precompiled_rejected },
    { "failed-compilations", "Compilations fail", ASPECT_JIT_TIME, failed_compilations },
    { "pinning", "Many objects are pinned", ASPECT_HEAP_SIZES, pinning },
    { "handle-growth", "GC handles keep growing", ASPECT_HEAP_SIZES, handle_growth },
    { "memory-near-limit", "Memory is near its limit", ASPECT_SAMPLES, find_memory_near_limit },
    { "heap-growth", "The heap keeps growing", ASPECT_HEAP_SIZES, find_heap_growth },
    { "cpu-throttled", "The CPU quota runs out", ASPECT_SAMPLES, find_cpu_throttling },
    { "thread-pool-starvation", "The thread pool is starved", ASPECT_THREAD_POOL, find_pool_starvation },
    { "lock-contention", "Threads queue for locks", ASPECT_CONTENTION, find_lock_contention },
    { "leaked-assemblies", "Assemblies of one name pile up", ASPECT_ASSEMBLY_UNLOADS, find_leaked_assemblies },
};

struct findings findings_of(const struct detail *detail)
{
    struct findings findings = { 0 };
    for (size_t i = 0; i < COUNT_OF(checks); i++) {
        if (!coverage_has(&detail->view.summary->coverage, checks[i].needs)) {
            struct skipped_check skipped = { checks[i].code, checks[i].needs };
            APPEND(findings.skipped, findings.skipped_count, skipped);
        } else if (detail_covers(detail, checks[i].needs)) {
            struct finding finding = { checks[i].code, checks[i].title, checks[i].evidence(detail) };
            if (finding.evidence)
                APPEND(findings.items, findings.count, finding);
        }
    }
    return findings;
}

void findings_clear(struct findings *findings)
{
    for (size_t i = 0; i < findings->count; i++)
        free(findings->items[i].evidence);
    free(findings->items);
    free(findings->skipped);
    *findings = (struct findings){ 0 };
}
