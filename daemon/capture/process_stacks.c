#include "capture/process_stacks.h"

#include "capture/callers.h"
#include "capture/heap/headroom.h"
#include "capture/heap/heap_limit.h"
#include "capture/presumed_waits.h"
#include "capture/rundown_cost.h"
#include "capture/stacks_json.h"
#include "common/shared.h"
#include "eventpipe/diagnostics.h"

static bool find_runtime_major(const struct identity *identity, unsigned *ret, struct error *error)
{
    struct runtime_description description;
    if ((*ret = identity_runtime_major(identity)))
        return true;
    if (!diagnostics_describe(identity->host_pid, &description, error))
        return false;
    *ret = (unsigned)strtoul(description.version, NULL, 10);
    return true;
}

bool process_stacks_capture(struct process_stacks *stacks, const struct identity *identity, struct capture_order order,
                            int cancel_fd, struct error *error)
{
    uint32_t pid = identity->host_pid;
    if (!heap_has_room_for_session(pid, error) || !find_runtime_major(identity, &stacks->runtime_major, error))
        return false;
    stacks->mappings = mappings_read(pid);
    stacks->files = process_files_open(pid);
    if (order.rundown == RUNDOWN_IF_BRIEF)
        order.rundown = rundown_is_brief(&stacks->mappings, stacks->runtime_major, headroom_of(pid).bytes)
                            ? RUNDOWN_ALWAYS
                            : RUNDOWN_NEVER;
    order.wants_il_maps = rundown_has_cheap_il_maps(stacks->runtime_major);
    stacks->has_asked_for_rundown = order.rundown == RUNDOWN_ALWAYS;
    if (!capture_run(&stacks->capture, pid, &order, cancel_fd, error))
        return false;

    struct mappings after = mappings_read(pid); /* none if it has exited */
    if (after.count) {
        mappings_clear(&stacks->mappings);
        stacks->mappings = after;
    }
    return true;
}

json_t *process_stacks_json(struct process_stacks *stacks, const struct identity *identity, const struct detail *detail,
                            const char *framework_modules, int cancel_fd)
{
    struct capture *capture = &stacks->capture;
    CLEANUP(symbols_free_at)
    struct symbols *symbols = symbols_new(detail, capture, &stacks->mappings, framework_modules);
    if (!presumed_waits_settle(&capture->samples, symbols, stacks->runtime_major))
        capture->caveat = "Some threads slept through the whole capture in code without a name, and are left out. The "
                          "kind wall shows them, and a rundown tells whether they wait for a lock.";
    json_t *callers = callers_json(&capture->samples, symbols, stacks->files, cancel_fd);
    return stacks_json(capture, symbols, callers, identity, stacks->has_asked_for_rundown);
}

void process_stacks_clear(struct process_stacks *stacks)
{
    capture_clear(&stacks->capture);
    mappings_clear(&stacks->mappings);
    shared_unref(stacks->files);
}
