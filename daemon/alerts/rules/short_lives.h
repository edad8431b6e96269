/* A crash loop whose lives each storm never gets old enough to page. This adds up the storms that the lives of one
 * service on one host were in when they ended, and raises JitStorm once they have lasted as long as one process
 * would need. That alert outlasts the processes. The judge owns this, and calls it under a lock. */
#pragma once

#include "alerts/notice.h"
#include "alerts/rules/policy.h"
#include "common/clock.h"

/* Lives count together within this time, and the alert resolves after this time without one. It covers the longest
 * pause that Kubernetes makes between restarts. */
#define SHORT_LIVES_SPAN (10 * MINUTE)

struct short_lives;

struct short_lives *short_lives_new(void);
void short_lives_free(struct short_lives *lives);

/* `alert` is the one that this life would have raised as it ended, and may be changed. Returns a notice, or NULL. */
struct notice *short_lives_add(struct short_lives *lives, const struct rule *rule, struct alert *alert,
                               uint64_t storm_ns);

/* Returns the notice that resolves one alert, or NULL once no more are due. */
struct notice *short_lives_expire(struct short_lives *lives, const struct policy *policy, uint64_t unix_ns);

void short_lives_resume(struct short_lives *lives, const struct alert *alert, uint64_t unix_ns);
