#include "tracker/detail.h"

#include "tracker/tracker.h"

static void release_detail(void *block)
{
    struct detail *detail = block;
    struct topk *tables[] = { &detail->families,        &detail->refusals,     &detail->failed_binds,
                              &detail->allocated_types, &detail->pinned_types, &detail->exception_types,
                              &detail->catchers };
    for (size_t i = 0; i < COUNT_OF(tables); i++)
        topk_clear(tables[i]);
    for (size_t i = 0; i < SLOWEST_METHODS; i++)
        free(detail->slowest[i]);
    modules_clear(&detail->modules);
    journals_copy_clear(&detail->journals);
    view_release(&detail->view);
}

static struct topk sorted_copy(const struct topk *table)
{
    struct topk copy = topk_copy(table);
    topk_sort(&copy, 0);
    return copy;
}

static const struct detail *detail_of(const struct tracker *tracker, struct process *process)
{
    struct detail *detail = shared_new(sizeof *detail, release_detail);
    *detail = (struct detail){
        .view = tracker_view(tracker, process),
        .tracking = tracker_tracking_state(process),
        .lacks_start = process->lacks_detail,
        .has_rundown = process->has_rundown,
        .journals = journals_copy(&process->journals),
        .modules = modules_copy(&process->modules),
        .jit = process->jit.sums,
        .compiling = process->jit.open_count,
        .families = families_since(&process->jit.families, 0),
        .refusals = sorted_copy(&process->jit.refusals),
        .failed_binds = sorted_copy(&process->loader.failed_binds),
        .gc = process->gc.sums,
        .handles = process->heap.handles,
        .dump_collection = process->heap.dump_collection,
        .allocated_types = sorted_copy(&process->heap.allocated_types),
        .pinned_types = sorted_copy(&process->heap.pinned_types),
        .exception_types = sorted_copy(&process->exceptions.by_type),
        .catchers = sorted_copy(&process->exceptions.by_catcher),
    };
    for (size_t i = 0; i < SLOWEST_METHODS && process->jit.slowest[i]; i++)
        detail->slowest[i] = entry_duplicate(process->jit.slowest[i]);
    return detail;
}

void tracker_answer_questions(struct tracker *tracker)
{
    for (struct question *question; (question = inbox_take(&tracker->questions));) {
        struct process *process;
        HASH_FIND(by_id, tracker->all, question->process_id, sizeof question->process_id, process);
        if (process && question->rundown) {
            process_take_rundown(process, question->rundown);
            if (question->rundown->exception_types)
                exceptions_take_types(process, question->rundown->exception_types, question->rundown->since_ns);
            tracker->has_news = true;
        }
        question->detail = process ? detail_of(tracker, process) : NULL;
        question->answered(question);
    }
}

bool detail_is_whole(const struct detail *detail)
{
    const struct process_view *view = &detail->view;
    return view->summary->identity.seen_from_start && !detail->lacks_start &&
           view_is_complete(view, &view->summary->history.totals, view->now_ns);
}

bool detail_covers(const struct detail *detail, enum aspect aspect)
{
    const struct summary *summary = detail->view.summary;
    return coverage_has(&summary->coverage, aspect) && !(summary->history.holds.count && aspect_can_be_held(aspect));
}

bool detail_knows_all_code(const struct detail *detail)
{
    const struct process_view *view = &detail->view;
    return coverage_has(&view->summary->coverage, ASPECT_JIT) &&
           (detail->has_rundown ? view_is_complete(view, &view->summary->history.totals, view->now_ns)
                                : detail_is_whole(detail));
}

const char *detail_module_name(const struct detail *detail, uint32_t serial)
{
    const uint64_t *module = id_map_find(&detail->modules.by_id, serial);
    return module ? ((const struct module *)(uintptr_t)*module)->name : NULL;
}
