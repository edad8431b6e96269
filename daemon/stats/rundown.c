#include "stats/rundown.h"

#include "stats/method_log.h"
#include "stats/process.h"

void process_take_rundown(struct process *process, const struct rundown *rundown)
{
    for (size_t i = 0; i < rundown->count; i++) {
        const struct clr_event *event = rundown->events[i];
        if (event->kind == CLR_RUNTIME_START)
            process_describe_runtime(process, event);
        else if (event->kind == CLR_MODULE_LOAD)
            modules_recover(&process->modules, event);
        else
            method_log_listed(process, &event->method);
    }
    if (rundown->exception_types)
        exceptions_take_types(process, rundown->exception_types, rundown->since_ns);
    process->has_rundown |= rundown->is_whole;
    process_touch(process);
}
