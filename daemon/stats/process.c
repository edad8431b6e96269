#include "stats/process.h"

#include "common/shared.h"

#include <limits.h>

#define MAX_TYPES 1000000

struct process *process_new(const struct identity *identity)
{
    struct process *process = must_zalloc(sizeof *process);
    process->identity = *identity;
    process->pidfd = -1;
    tally_init(&process->tally);
    return process;
}

void process_free(struct process *process)
{
    process_touch(process);
    process_forget_starts(process);
    id_set_clear(&process->types);
    history_clear(&process->tally.history);
    close_at(&process->pidfd);
    free(process);
}

void process_touch(struct process *process)
{
    if (process->summary)
        shared_unref(process->summary);
    process->summary = NULL;
}

void process_forget_starts(struct process *process)
{
    jit_forget_starts(&process->jit);
    gc_forget_starts(&process->gc);
}

void process_count(struct process *process, uint64_t time_ns, enum figure figure, uint64_t amount)
{
    tally_row(&process->tally, time_ns)[figure] += amount;
    process_touch(process);
}

void process_note_gap(struct process *process, uint64_t since_ns, uint64_t until_ns)
{
    since_ns = MAX(since_ns, process->identity.first_seen_ns);
    until_ns = MIN(until_ns, process->exit_ns ?: UINT64_MAX);
    if (since_ns > until_ns)
        return;
    if (since_ns > process->gap_end_ns)
        process_count(process, since_ns, FIGURE_GAPS, 1);

    /* Each row that the gap touches gets its share, in steps as fine as the history is at that age. */
    for (uint64_t from_ns = MAX(since_ns, process->gap_end_ns), to_ns; from_ns < until_ns; from_ns = to_ns) {
        uint64_t age_ns = until_ns - from_ns, step_ns = age_ns > 2 * MINUTE ? HISTORY_BUCKET : SECOND;
        to_ns = age_ns > 3 * LONGEST_WINDOW ? until_ns - 2 * LONGEST_WINDOW
                                            : from_ns + MIN(age_ns, step_ns - from_ns % step_ns);
        process_count(process, from_ns, FIGURE_UNOBSERVED, to_ns - from_ns);
    }
    process->gap_end_ns = MAX(process->gap_end_ns, until_ns);
    process_forget_starts(process);
}

static void on_bridge_start(struct process *process, const struct clr_event *event)
{
    char enabled[32], config[1024];
    TEXT_DECODE(enabled, event->bridge.enable_event_log);
    TEXT_DECODE(config, event->bridge.lttng_config);
    process->coverage.keywords = keywords_from_variables(enabled, config);
    process->coverage.keywords_are_known = true;
}

static void on_runtime_start(struct process *process, const struct clr_event *event)
{
    /* Before .NET 5 the version in the event is a constant 4.0, and only the path tells. */
    const uint16_t *version = event->runtime.version;
    char path[PATH_MAX];
    TEXT_DECODE(path, event->runtime.library_path);
    if (!identity_version_from_path(&process->identity, path) && version[0] > 4)
        FORMAT(process->identity.runtime_version, "%u.%u.%u", version[0], version[1], version[2]);
    process->coverage.runtime_major = identity_runtime_major(&process->identity) ?: version[0];
}

/* A type reports each load level that it reaches, and most never reach the top one. */
static void on_type_loaded(struct process *process, const struct clr_event *event, uint64_t *row)
{
    enum id_set_result result = id_set_add(&process->types, event->type.id, MAX_TYPES);
    row[FIGURE_TYPES_LOADED] += result == ID_ADDED;
    row[FIGURE_EVENTS_UNUSED] += result == ID_NO_ROOM;
}

void process_apply(struct process *process, const struct clr_event *event)
{
    struct identity *identity = &process->identity;
    uint64_t *row = tally_row(&process->tally, event->time_ns);
    identity->first_seen_ns = MIN(identity->first_seen_ns, event->time_ns);
    identity->last_seen_ns = MAX(identity->last_seen_ns, event->time_ns);
    process->coverage.seen |= UINT64_C(1) << event->kind;
    process_touch(process);

    switch (event->kind) {
    case CLR_BRIDGE_START:
    case CLR_RUNTIME_START:
        identity->seen_from_start = true;
        identity->started_ns = identity->first_seen_ns;
        (event->kind == CLR_BRIDGE_START ? on_bridge_start : on_runtime_start)(process, event);
        break;
    case CLR_EXIT:
        process->exit_ns = event->time_ns;
        break;
    case CLR_JIT_START:
        jit_started(&process->jit, event);
        break;
    case CLR_METHOD_LOAD:
        jit_loaded(&process->jit, event, row);
        break;
    case CLR_ASSEMBLY_LOAD:
        row[FIGURE_ASSEMBLIES_LOADED]++;
        identity_name_from_assembly(identity, event->assembly.name);
        break;
    case CLR_ASSEMBLY_UNLOAD:
        row[FIGURE_ASSEMBLIES_UNLOADED]++;
        break;
    case CLR_MODULE_LOAD:
        if (!(event->module.flags & MODULE_DYNAMIC))
            identity_name_from_module(identity, event->module.path);
        break;
    case CLR_BIND_STOP:
        row[FIGURE_BINDS_FAILED] += !event->bind.succeeded;
        break;
    case CLR_TYPE_LOAD_STOP:
        on_type_loaded(process, event, row);
        break;
    case CLR_R2R_LOOKUP:
        row[event->r2r.found ? FIGURE_R2R_FOUND : FIGURE_R2R_NOT_FOUND]++;
        break;
    case CLR_GC_START:
    case CLR_GC_END:
        gc_collection(&process->gc, event, row);
        break;
    case CLR_SUSPEND_BEGIN:
        gc_suspending(&process->gc, event);
        break;
    case CLR_RESTART_END:
        gc_restarted(&process->gc, event, row);
        break;
    case CLR_ALLOCATION_TICK:
        row[FIGURE_ALLOCATED] += event->allocation.bytes;
        break;
    case CLR_EXCEPTION:
        row[FIGURE_EXCEPTIONS]++;
        break;
    default:
        break;
    }
}
