/* Finds services that keep ending uncleanly. Lives on one host count if each started after the one before had ended, so
 * replicas that a deploy stops one after another count once. A clean end starts the count again. The alert outlasts the
 * processes. The judge owns this, and calls it under a lock. */
#pragma once

#include "alerts/notice.h"
#include "alerts/rules/policy.h"
#include "stats/process.h"

struct crash_loops;

struct crash_loops *crash_loops_new(void);
void crash_loops_free(struct crash_loops *loops);

/* The process has exited, and is known to have run until `alive_ns`. Returns a notice, or NULL. */
struct notice *crash_loops_add(struct crash_loops *loops, const struct policy *policy, const struct process *process,
                               uint64_t alive_ns);

/* Returns the notice that resolves one alert, or NULL once no more are due. */
struct notice *crash_loops_expire(struct crash_loops *loops, const struct policy *policy, uint64_t unix_ns);

/* Goes on with an alert of an earlier run. */
void crash_loops_resume(struct crash_loops *loops, const struct alert *alert, uint64_t unix_ns);
