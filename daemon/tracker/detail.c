#include "tracker/detail.h"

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

bool detail_module_is_latest_of_many(const struct detail *detail, uint32_t serial, uint64_t time_ns)
{
    enum { MANY = 16 };
    const uint64_t *slot = id_map_find(&detail->modules.by_id, serial);
    const struct module *module = slot ? (const struct module *)(uintptr_t)*slot : NULL;
    if (!module || !module_is_just_loaded(module, time_ns))
        return false;
    size_t alike = 0;
    for (const struct module *other = detail->modules.all; other && alike < MANY; other = other->next)
        alike += other->family_key == module->family_key;
    return alike == MANY;
}

const char *detail_module_name(const struct detail *detail, uint32_t serial)
{
    const uint64_t *module = id_map_find(&detail->modules.by_id, serial);
    return module ? ((const struct module *)(uintptr_t)*module)->name : NULL;
}

const struct module_file *detail_module_file(const struct detail *detail, uint32_t serial)
{
    const uint64_t *module = id_map_find(&detail->modules.by_id, serial);
    return module ? ((const struct module *)(uintptr_t)*module)->file : NULL;
}
