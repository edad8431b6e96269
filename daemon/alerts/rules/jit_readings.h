/* The readings that judge whether a process's compiling will end. The worker that owns the process calls these, and
 * what they remember is in the verdict.
 *
 * Dynamic and generated code is suspect at once. Other work can be a warm-up or a fault, and only time tells which: a
 * warm-up dies down. So work that has kept its pace through LASTING_WINDOWS windows has no excuse left. */
#pragma once

#include "alerts/rules/moment.h"

#define JIT_TIME_UNIT "jit_seconds_per_second"

struct reading read_storm(const struct moment *moment, const struct rule *rule, struct verdict *verdict,
                          uint64_t step_ns);
struct reading read_churn(const struct moment *moment, const struct rule *rule, struct verdict *verdict,
                          uint64_t step_ns);
struct reading read_endless(const struct moment *moment, const struct rule *rule, const struct verdict *verdict);

/* Whether the first compilations among these figures are nearly all open-ended. A warm-up has many such too, but there
 * they come with ordinary methods. */
bool first_work_is_open_ended(const struct figures *figures);

/* For a process that has ended: when the storm began that lasted until then, whatever its age, and that storm's rate.
 * False if there was none. */
bool find_final_storm(const struct process *process, const struct rule *rule, uint64_t end_ns, uint64_t *ret_since_ns,
                      struct reading *ret);
