/* A process at the end of a bucket, as a rule sees it, and the steps that every kind of reading begins with. A moment
 * borrows its process, and lives on the stack of the worker that owns that process. */
#pragma once

#include "alerts/rules/verdict.h"
#include "stats/memory_trend.h"
#include "stats/process.h"

struct moment {
    const struct process *process;
    uint64_t end_ns;
    struct figures bucket; /* the one that has ended */
    enum rule_state storm; /* where JitStorm stands */
    struct floors *floors; /* borrowed from its verdicts */
};

struct figures figures_over(const struct moment *moment, uint64_t span_ns);

/* The rule's figure among them. */
double value_in(const struct figures *figures, const struct rule *rule);

/* The age is taken where the step starts, so that no work of a young process counts. */
struct reading begin_reading(const struct moment *moment, const struct rule *rule, const struct figures *figures,
                             uint64_t step_ns);

/* Keeps the first reason against the condition. Returns whether it still holds. */
bool require(struct reading *reading, bool condition, enum reason otherwise);
