/* Writes the compiled methods of one process into its journals, from which the code map is worked out. Only the worker
 * that owns the process calls these. */
#pragma once

#include "stats/modules.h"

struct process;

void method_log_compiled(struct process *process, const struct clr_event *event, struct entry head,
                         struct module *module, uint32_t il_size);

/* A method from a rundown. */
void method_log_listed(struct process *process, const struct clr_method *method);

void method_log_unloaded(struct process *process, const struct clr_event *event);
