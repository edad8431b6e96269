/* The rules in force: the built-in ones and the operator's, with their variants for particular applications. A policy
 * is a reference-counted block that never changes once it is made, so any thread may read it; a reload makes a new one.
 */
#pragma once

#include "alerts/alert.h"
#include "config/ini.h"
#include "stats/figures.h"
#include "stats/identity.h"

#define MAX_RULES 64
#define LASTING_WINDOWS 4 /* for which work must keep its pace to count as endless */

enum rule_kind {
    RULE_STORM,
    RULE_CHURN,
    RULE_ENDLESS, /* first compilations that do not die down */
    RULE_LEAK,
    RULE_GROWTH, /* of what survives full collections */
    RULE_MEMORY, /* the share of a memory limit that is needed */
    RULE_LEVEL,  /* a windowed figure above a threshold */
    RULE_EXITS,  /* about the successive lives of a service */
    RULE_DAEMON, /* about clrwatch itself, on its own clock */
};

/* The built-in rules come first, in this order. */
enum {
    JIT_STORM,
    JIT_CHURN,
    ENDLESS_JIT,
    DYNAMIC_METHOD_LEAK,
    ASSEMBLY_LEAK,
    SLOW_WARMUP,
    GC_PRESSURE,
    LONG_GC_PAUSE,
    EXCEPTION_STORM,
    MEMORY_NEAR_LIMIT,
    HEAP_GROWTH,
    CPU_THROTTLED,
    POOL_STARVATION,
    LOCK_CONTENTION,
    CRASH_LOOP,
    EVENTS_LOST,
    FEED_DOWN,
    BUILT_IN_RULES
};

struct rule {
    char name[RULE_NAME_SIZE];
    char applications[128]; /* a shell pattern in a variant; else empty */
    size_t index;           /* of the rule, also in a variant of it */
    enum rule_kind kind;
    enum figure figure;
    enum figure minus;              /* taken off the figure; FIGURE_COUNT for none */
    const char *unit, *description; /* NULL in an operator's rule */

    bool is_enabled, is_per_second;
    char severity[32], figure_path[64], advice[512], runbook[512];
    double threshold, jit_time, share, slow_threshold, resolve_ratio;
    uint64_t window_ns, for_ns, resolve_after_ns, min_age_ns, period_ns;
};

/* A shared block. */
struct policy {
    struct rule *rules, *variants;
    size_t rule_count, variant_count;
};

extern const struct setting rule_setting_table[];
extern const char *const rule_kind_names[];

/* From the [rule] sections. NULL if one is wrong. */
const struct policy *policy_new(const struct ini *ini, struct error *error);

/* The first variant that matches the name of the service or of the application, or else the rule itself. */
const struct rule *policy_rule(const struct policy *policy, size_t index, const char *service, const char *application);
const struct rule *policy_rule_for(const struct policy *policy, size_t index, const struct identity *identity);

/* `rule_count` if there is none of that name. */
size_t policy_find(const struct policy *policy, const char *name);

/* The section of `rule_setting_table` that holds its keys. */
const char *rule_section(const struct rule *rule);

bool policy_has_severity(const struct policy *policy, const char *severity);

/* Of its threshold. */
const char *rule_unit(const struct rule *rule);

/* Whether each process has a verdict of it. */
bool rule_is_about_one_process(const struct rule *rule);

bool rule_is_built_in(const char *name);

/* Whether its alerts name families of methods as their causes. */
bool rule_is_about_generated_code(const struct rule *rule);

/* Whether it counts the hot steps of its window, as storm and churn rules do; and how long such a step is. */
bool rule_counts_steps(const struct rule *rule);
uint64_t rule_step_ns(const struct rule *rule);
