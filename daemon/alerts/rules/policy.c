#include "alerts/rules/policy.h"

#include "common/nearest.h"
#include "common/shared.h"
#include "config/value.h"
#include "stats/tally.h"

#include <ctype.h>
#include <fnmatch.h>

#define FIELD(type, name) SETTING_FIELD(struct rule, type, name)
#define ANY "storm churn endless leak growth memory level custom exits daemon"
#define LARGE 1000000000000000
#define DAY (24 * HOUR)
#define MAX_VARIANTS 1024

const char *const rule_kind_names[] = { "storm",  "churn", "endless", "leak",  "growth",
                                        "memory", "level", "exits",   "daemon" };

/* The defaults here are those of an operator's own rule. */
const struct setting rule_setting_table[] = {
    { ANY, "enabled", NULL, FIELD(switch, is_enabled), "yes", 0, 0, "Whether it is judged." },
    { ANY, "severity", NULL, FIELD(text, severity), "ticket", 0, 0, "A word for routing: page, ticket or inform." },
    { "custom", "figure", NULL, FIELD(text, figure_path), NULL, 0, 0, "A figure of `window`, such as gc.induced." },
    { "custom", "per_second", NULL, FIELD(switch, is_per_second), "no", 0, 0, "Divide it by the window's length." },
    { "storm churn endless leak growth memory level custom exits", "threshold", NULL, FIELD(real, threshold), NULL, 0,
      LARGE, "In the rule's unit." },
    { "storm", "jit_time", NULL, FIELD(real, jit_time), NULL, 0, 1000,
      "A step is also hot with this much JIT time in each second." },
    { "storm", "share", NULL, FIELD(real, share), NULL, 0, 1,
      "The least part of all compilations that must be generated, in the later half of the window." },
    { "leak", "slow_threshold", NULL, FIELD(real, slow_threshold), NULL, 0, LARGE,
      "The same for growth over 144 periods, which is a day by default." },
    { "leak growth", "period", NULL, FIELD(duration, period_ns), NULL, HISTORY_BUCKET, HOUR,
      "The span of each minimum, or the least time between two floors." },
    { "storm churn endless level custom exits", "window", NULL, FIELD(duration, window_ns), "1m", HISTORY_BUCKET,
      LONGEST_WINDOW, "How far back it looks." },
    { "storm churn growth memory level custom daemon", "for", NULL, FIELD(duration, for_ns), "0s", 0, DAY,
      "How long the condition must hold." },
    { "storm churn endless memory level custom", "resolve_ratio", NULL, FIELD(real, resolve_ratio), "0.8", 0, 1,
      "It is calm below this part of the threshold." },
    { "storm churn endless growth memory level custom daemon", "resolve_after", NULL, FIELD(duration, resolve_after_ns),
      "1m", 0, DAY, "How long it must be calm to resolve." },
    { "storm churn endless leak growth memory level custom", "min_age", NULL, FIELD(duration, min_age_ns), "0s", 0, DAY,
      "A younger process is not judged." },
    { ANY, "advice", NULL, FIELD(text, advice), NULL, 0, 0, "A sentence for whoever is alerted." },
    { ANY, "runbook", NULL, FIELD(url, runbook), NULL, 0, 0, "A link in place of the built-in runbook's." },
    { 0 },
};

/* clang-format off */
static const struct rule built_in[BUILT_IN_RULES] = {
    [JIT_STORM] = {
        .name = "JitStorm", .kind = RULE_STORM, .severity = "page", .unit = "methods_per_second",
        .description = "A process past its warm-up keeps compiling generated code that it should have cached.",
        .figure = FIGURE_UNBOUNDED, .minus = FIGURE_COUNT, .threshold = 20, .jit_time = 0.05, .share = 0.5,
        .window_ns = MINUTE, .for_ns = 50 * SECOND, .min_age_ns = 2 * MINUTE,
        .resolve_ratio = 0.5, .resolve_after_ns = 2 * MINUTE },
    [JIT_CHURN] = {
        .name = "JitChurn", .kind = RULE_CHURN, .severity = "ticket", .unit = "methods_per_second",
        .description = "A process compiles generated code at a low rate, and does not stop.",
        .figure = FIGURE_UNBOUNDED, .minus = FIGURE_COUNT, .threshold = 1,
        .window_ns = 30 * MINUTE, .for_ns = 27 * MINUTE, .resolve_ratio = 0.5, .resolve_after_ns = 10 * MINUTE },
    [ENDLESS_JIT] = {
        .name = "EndlessJit", .kind = RULE_ENDLESS, .severity = "ticket", .unit = "methods_per_second",
        .description = "A process keeps compiling new methods, and the work does not die down as a warm-up would.",
        .figure = FIGURE_CLASS_FIRST, .minus = FIGURE_COUNT, .is_per_second = true, .threshold = 2,
        .window_ns = MINUTE, .min_age_ns = 2 * MINUTE, .resolve_ratio = 0.5, .resolve_after_ns = 5 * MINUTE },
    [DYNAMIC_METHOD_LEAK] = {
        .name = "DynamicMethodLeak", .kind = RULE_LEAK, .severity = "ticket", .unit = "dynamic_methods",
        .description = "The number of live dynamic methods keeps rising.",
        .figure = FIGURE_JIT_DYNAMIC, .minus = FIGURE_DYNAMIC_UNLOADED, .threshold = 1000, .slow_threshold = 2000,
        .period_ns = 10 * MINUTE, .min_age_ns = 10 * MINUTE },
    [ASSEMBLY_LEAK] = {
        .name = "AssemblyLeak", .kind = RULE_LEAK, .severity = "ticket", .unit = "assemblies",
        .description = "The number of loaded assemblies keeps rising.",
        .figure = FIGURE_ASSEMBLIES_LOADED, .minus = FIGURE_ASSEMBLIES_UNLOADED, .threshold = 100, .slow_threshold = 200,
        .period_ns = 10 * MINUTE, .min_age_ns = 10 * MINUTE },
    [SLOW_WARMUP] = {
        .name = "SlowWarmup", .kind = RULE_LEVEL, .severity = "inform", .unit = "jit_seconds_per_second",
        .description = "Ordinary methods still take much JIT time after many minutes.",
        .figure = FIGURE_JIT_TIME, .minus = FIGURE_UNBOUNDED_TIME, .is_per_second = true, .threshold = 0.1,
        .window_ns = MINUTE, .for_ns = 10 * MINUTE, .resolve_ratio = 0.5, .resolve_after_ns = 2 * MINUTE,
        .advice = "Publish with ReadyToRun, and check that tiered compilation is on and that the process has CPU." },
    [GC_PRESSURE] = {
        .name = "GcPressure", .kind = RULE_LEVEL, .severity = "ticket", .unit = "share_of_time",
        .description = "The GC pauses a process for a large share of the time.",
        .figure = FIGURE_PAUSE_TIME, .minus = FIGURE_COUNT, .is_per_second = true, .threshold = 0.2,
        .window_ns = MINUTE, .for_ns = 2 * MINUTE, .resolve_ratio = 0.5, .resolve_after_ns = 2 * MINUTE,
        .advice = "Look at the reasons for its collections and at the types that it allocates most." },
    [LONG_GC_PAUSE] = {
        .name = "LongGcPause", .kind = RULE_LEVEL, .severity = "ticket", .unit = "seconds",
        .description = "One GC pause was long.",
        .figure = FIGURE_PAUSE_MAX, .minus = FIGURE_COUNT, .threshold = 1,
        .window_ns = MINUTE, .resolve_ratio = 0.5, .resolve_after_ns = 10 * MINUTE,
        .advice = "Look at that collection's generation, reason and suspension time." },
    [EXCEPTION_STORM] = {
        .name = "ExceptionStorm", .kind = RULE_LEVEL, .severity = "ticket", .unit = "exceptions_per_second",
        .description = "A process throws and catches many exceptions.",
        .figure = FIGURE_EXCEPTIONS, .minus = FIGURE_COUNT, .is_per_second = true, .threshold = 100,
        .window_ns = MINUTE, .for_ns = MINUTE, .resolve_ratio = 0.5, .resolve_after_ns = 2 * MINUTE,
        .advice = "Look at where they are caught: a dependency is failing, or they are used for control flow." },
    [MEMORY_NEAR_LIMIT] = {
        .name = "MemoryNearLimit", .kind = RULE_MEMORY, .severity = "ticket", .unit = "share_of_limit",
        .description = "What a process needs, garbage aside, is near its heap limit or its cgroup's memory limit.",
        .figure = FIGURE_SURVIVED, .minus = FIGURE_COUNT, .threshold = 0.85,
        .for_ns = 20 * SECOND, .resolve_ratio = 0.9, .resolve_after_ns = 2 * MINUTE,
        .advice = "Run `clrwatch heap PID` to see which types and fields hold the memory, or raise the limit." },
    [HEAP_GROWTH] = {
        .name = "HeapGrowth", .kind = RULE_GROWTH, .severity = "ticket", .unit = "bytes",
        .description = "What survives a full collection keeps rising, and does not level off.",
        .figure = FIGURE_SURVIVED, .minus = FIGURE_COUNT, .threshold = 30000000,
        .period_ns = 15 * MINUTE, .for_ns = 10 * MINUTE, .resolve_after_ns = 30 * MINUTE, .min_age_ns = 5 * MINUTE,
        .advice = "Run `clrwatch heap PID` twice, some minutes apart, to see which types grow and what holds them." },
    [CPU_THROTTLED] = {
        .name = "CpuThrottled", .kind = RULE_LEVEL, .severity = "ticket", .unit = "share_of_time",
        .description = "A process's cgroup often uses up its CPU quota, and is stopped until the next period.",
        .figure = FIGURE_EXHAUSTED, .minus = FIGURE_COUNT, .is_per_second = true, .threshold = 0.25,
        .window_ns = 2 * MINUTE, .for_ns = 3 * MINUTE, .resolve_ratio = 0.5, .resolve_after_ns = 2 * MINUTE,
        .advice = "Raise the quota, or run `clrwatch stacks PID --kind cpu` to see what uses it." },
    [POOL_STARVATION] = {
        .name = "ThreadPoolStarvation", .kind = RULE_LEVEL, .severity = "ticket", .unit = "growth_steps_per_second",
        .description = "Work keeps waiting for the thread pool to grow, because its workers are held up.",
        .figure = FIGURE_POOL_GROWTH, .minus = FIGURE_COUNT, .is_per_second = true, .threshold = 0.25,
        .window_ns = MINUTE, .for_ns = 90 * SECOND, .resolve_ratio = 0.5, .resolve_after_ns = 2 * MINUTE,
        .advice = "Run `clrwatch stacks PID --kind wall` to see where the workers wait, and make that call asynchronous." },
    [LOCK_CONTENTION] = {
        .name = "LockContention", .kind = RULE_LEVEL, .severity = "ticket", .unit = "waiting_threads",
        .description = "Threads spend much of their time waiting for locks.",
        .figure = FIGURE_CONTENTION_TIME, .minus = FIGURE_COUNT, .is_per_second = true, .threshold = 1,
        .window_ns = MINUTE, .for_ns = 90 * SECOND, .resolve_ratio = 0.5, .resolve_after_ns = 2 * MINUTE,
        .advice = "Run `clrwatch stacks PID --kind contention` to see which methods wait, and hold that lock for less time." },
    [CRASH_LOOP] = {
        .name = "CrashLoop", .kind = RULE_EXITS, .severity = "ticket", .unit = "unclean_exits",
        .description = "A service keeps being started, and keeps ending uncleanly.",
        .threshold = 3, .window_ns = 10 * MINUTE,
        .advice = "Read the service's log from just before its last exit, and check whether its version is new." },
    [EVENTS_LOST] = {
        .name = "EventsLost", .kind = RULE_DAEMON, .severity = "ticket", .unit = "events_and_packets",
        .description = "LTTng has discarded events or lost packets.",
        .resolve_after_ns = 5 * MINUTE,
        .advice = "Raise buffer_size if events were discarded, or the relay's file size and count if packets were." },
    [FEED_DOWN] = {
        .name = "FeedDown", .kind = RULE_DAEMON, .severity = "page", .unit = "seconds",
        .description = "clrwatch is blind or lagging.",
        .for_ns = MINUTE, .resolve_after_ns = 30 * SECOND,
        .advice = "No alert that needs LTTng can fire or resolve meanwhile. Run `clrwatch doctor` on the host." },
};
/* clang-format on */

const char *rule_section(const struct rule *rule)
{
    return rule->index < BUILT_IN_RULES ? rule_kind_names[rule->kind] : "custom";
}

bool rule_is_built_in(const char *name)
{
    for (size_t i = 0; i < BUILT_IN_RULES; i++)
        if (text_equal(built_in[i].name, name))
            return true;
    return false;
}

bool rule_is_about_one_process(const struct rule *rule)
{
    return rule->kind != RULE_EXITS && rule->kind != RULE_DAEMON;
}

bool rule_is_about_generated_code(const struct rule *rule)
{
    return rule_counts_steps(rule) || rule->kind == RULE_ENDLESS || rule->kind == RULE_LEAK;
}

bool rule_counts_steps(const struct rule *rule)
{
    return rule->kind == RULE_STORM || rule->kind == RULE_CHURN;
}

uint64_t rule_step_ns(const struct rule *rule)
{
    return rule->window_ns <= 10 * MINUTE ? HISTORY_BUCKET : MINUTE;
}

bool policy_has_severity(const struct policy *policy, const char *severity)
{
    for (size_t i = 0; i < policy->rule_count + policy->variant_count; i++) {
        const struct rule *rule =
            i < policy->rule_count ? &policy->rules[i] : &policy->variants[i - policy->rule_count];
        if (strcasecmp(rule->severity, severity) == 0)
            return true;
    }
    return false;
}

size_t policy_find(const struct policy *policy, const char *name)
{
    size_t index = 0;
    while (index < policy->rule_count && strcasecmp(policy->rules[index].name, name) != 0)
        index++;
    return index;
}

const struct rule *policy_rule(const struct policy *policy, size_t index, const char *service, const char *application)
{
    for (size_t i = 0; i < policy->variant_count; i++) {
        const struct rule *variant = &policy->variants[i];
        if (variant->index == index && (fnmatch(variant->applications, service, FNM_CASEFOLD) == 0 ||
                                        fnmatch(variant->applications, application, FNM_CASEFOLD) == 0))
            return variant;
    }
    return &policy->rules[index];
}

const struct rule *policy_rule_for(const struct policy *policy, size_t index, const struct identity *identity)
{
    return policy_rule(policy, index, identity_service(identity), identity->name);
}

static const struct ini_entry *entry_of(const struct ini_section *section, const char *key)
{
    for (size_t i = 0; i < section->entry_count; i++)
        if (text_equal(section->entries[i].key, key) && *section->entries[i].value)
            return &section->entries[i];
    return NULL;
}

static bool resolve_figure(const struct ini *ini, const struct ini_section *section, struct rule *rule,
                           struct error *error)
{
    const struct ini_entry *entry = entry_of(section, "figure");
    for (char *c = rule->figure_path; *c; c++)
        *c = (char)tolower((unsigned char)*c);
    if (!entry || figure_parse(rule->figure_path, &rule->figure))
        return true;
    struct nearest nearest = { .typed = rule->figure_path };
    for (enum figure figure = 0; figure < FIGURE_COUNT; figure++)
        nearest_offer(&nearest, figure_table[figure].path);
    return ini_fail(ini, entry->line, error, "unknown figure \"%s\"; the nearest is \"%s\"", entry->value,
                    nearest.best);
}

const char *rule_unit(const struct rule *rule)
{
    static const char *const units[][2] = {
        [UNIT_COUNT] = { "count", "per_second" },
        [UNIT_BYTES] = { "bytes", "bytes_per_second" },
        [UNIT_TIME] = { "seconds", "seconds_per_second" },
    };
    return rule->unit ?: units[figure_table[rule->figure].unit][rule->is_per_second];
}

static bool fits_rule(const struct quantity *quantity, const struct rule *rule)
{
    enum unit unit = figure_table[rule->figure].unit;
    bool is_rate = rule->is_per_second || rule_counts_steps(rule), is_time = unit == UNIT_TIME;
    const bool fits[] = { [QUANTITY_PLAIN] = true,
                          [QUANTITY_SHARE] = is_time && is_rate,
                          [QUANTITY_TIME] = is_time,
                          [QUANTITY_SIZE] = !is_time && unit != UNIT_COUNT };
    if (rule->kind == RULE_MEMORY)
        return (quantity->kind == QUANTITY_PLAIN || quantity->kind == QUANTITY_SHARE) && !quantity->is_per_second;
    return fits[quantity->kind] && (is_rate || !quantity->is_per_second);
}

/* A number in another unit than the rule's would be taken for a quite different one. */
static bool check_unit(const struct ini *ini, const struct ini_entry *entry, const struct rule *rule,
                       struct error *error)
{
    struct quantity quantity;
    if (!entry || !quantity_parse(entry->value, &quantity) || fits_rule(&quantity, rule))
        return true;
    bool lacks_rate = quantity.is_per_second && !rule->is_per_second && rule->index >= BUILT_IN_RULES;
    return ini_fail(ini, entry->line, error, "%s = \"%s\": the unit of %s is %s%s", entry->key, entry->value,
                    rule->name, rule_unit(rule), lacks_rate ? "; for a rate, add per_second = yes" : "");
}

static bool check_share(const struct ini *ini, const struct ini_entry *entry, struct error *error)
{
    struct quantity quantity;
    if (!entry || !quantity_parse(entry->value, &quantity) ||
        ((quantity.kind == QUANTITY_PLAIN || quantity.kind == QUANTITY_SHARE) && !quantity.is_per_second))
        return true;
    return ini_fail(ini, entry->line, error, "%s = \"%s\": expected a share, such as 0.2 or 20%%", entry->key,
                    entry->value);
}

/* JIT time is summed over threads and can pass a second in each second, but a bare 20 is far more likely to mean 20 %.
 */
static bool check_jit_time(const struct ini *ini, const struct ini_entry *entry, struct error *error)
{
    struct quantity quantity;
    if (!entry || !quantity_parse(entry->value, &quantity))
        return true;
    if (quantity.kind == QUANTITY_SIZE)
        return ini_fail(ini, entry->line, error, "%s = \"%s\": expected a time in each second, such as 50ms or 5%%",
                        entry->key, entry->value);
    struct number_text number = number_format(quantity.value);
    return quantity.kind != QUANTITY_PLAIN || quantity.value <= 1 ||
           ini_fail(ini, entry->line, error,
                    "%s = \"%s\": write %s%% for a share of the time, or %ss/s for that many seconds in each second",
                    entry->key, entry->value, number.text, number.text);
}

/* A process cannot be paused or throttled for more than all of the time, nor need more than all of its limit. */
static bool check_share_threshold(const struct ini *ini, const struct ini_section *section, const struct rule *rule,
                                  struct error *error)
{
    bool is_of_time = rule->is_per_second && (rule->figure == FIGURE_PAUSE_TIME || rule->figure == FIGURE_EXHAUSTED);
    if ((!is_of_time && rule->kind != RULE_MEMORY) || rule->threshold < 1)
        return true;
    const struct ini_entry *entry = entry_of(section, "threshold");
    return ini_fail(
        ini, entry ? entry->line : section->line, error,
        "%s could never fire: its threshold is a share of the %s, and %s means %s%%; write a share as 0.2 or 20%%",
        rule->name, is_of_time ? "time" : "limit", number_format(rule->threshold).text,
        number_format(100 * rule->threshold).text);
}

static bool check_numbers(const struct ini *ini, const struct ini_section *section, const struct rule *rule,
                          struct error *error)
{
    const struct ini_entry *threshold = entry_of(section, "threshold");
    return check_unit(ini, threshold, rule, error) &&
           check_unit(ini, entry_of(section, "slow_threshold"), rule, error) &&
           check_share(ini, entry_of(section, "share"), error) &&
           check_share(ini, entry_of(section, "resolve_ratio"), error) &&
           check_jit_time(ini, rule->index == SLOW_WARMUP ? threshold : entry_of(section, "jit_time"), error) &&
           check_share_threshold(ini, section, rule, error);
}

/* Routes match it letter for letter, so "page." would page nobody. */
static bool check_severity(const struct ini *ini, const struct ini_entry *entry, struct error *error)
{
    if (!entry || !entry->value[strspn(entry->value, NAME_CHARACTERS "-")])
        return true;
    return ini_fail(ini, entry->line, error, "severity = \"%s\": expected one word of ASCII letters, digits, - and _",
                    entry->value);
}

static bool configure(const struct ini *ini, const struct ini_section *section, struct rule *rule, struct error *error)
{
    if (!ini_apply(ini, section, rule_setting_table, rule_section(rule), rule, error) ||
        !resolve_figure(ini, section, rule, error) || !check_numbers(ini, section, rule, error) ||
        !check_severity(ini, entry_of(section, "severity"), error))
        return false;
    if (rule->index >= BUILT_IN_RULES && !*rule->applications && !entry_of(section, "threshold"))
        return ini_fail(ini, section->line, error, "%s needs a threshold", rule->name);
    if (rule->is_per_second && figure_is_gauge(rule->figure))
        return ini_fail(ini, section->line, error, "%s: %s is a gauge, so it cannot be taken per second", rule->name,
                        figure_table[rule->figure].path);
    if (rule->window_ns % HISTORY_BUCKET || rule->period_ns % HISTORY_BUCKET)
        return ini_fail(ini, section->line, error, "%s: a window or period must be a multiple of 10s", rule->name);
    if (rule_counts_steps(rule) && rule->window_ns % rule_step_ns(rule))
        return ini_fail(ini, section->line, error, "%s: a window over 10m must be whole minutes", rule->name);
    if (rule->kind == RULE_ENDLESS && rule->window_ns > LONGEST_WINDOW / LASTING_WINDOWS)
        return ini_fail(ini, section->line, error,
                        "%s could never fire: four windows are longer than the hour of history", rule->name);
    if (rule_counts_steps(rule) && rule->for_ns > rule->window_ns)
        return ini_fail(ini, section->line, error, "%s could never fire: for (%s) is longer than window (%s)",
                        rule->name, duration_format(rule->for_ns).text, duration_format(rule->window_ns).text);
    return true;
}

static bool unknown_rule(const struct policy *policy, const struct ini *ini, const struct ini_section *section,
                         const char *name, struct error *error)
{
    struct nearest nearest = { .typed = name };
    for (size_t i = 0; i < policy->rule_count; i++)
        nearest_offer(&nearest, policy->rules[i].name);
    return ini_fail(ini, section->line, error,
                    "unknown rule \"%s\"; the nearest is \"%s\". A rule of your own needs figure and threshold", name,
                    nearest.best);
}

static bool add_rule(struct policy *policy, const struct ini *ini, const struct ini_section *section, const char *name,
                     struct error *error)
{
    struct rule rule = { .index = policy->rule_count, .kind = RULE_LEVEL, .minus = FIGURE_COUNT };
    if (!entry_of(section, "figure"))
        return unknown_rule(policy, ini, section, name, error);
    bool is_plain = strlen(name) < sizeof rule.name && isalpha((unsigned char)*name);
    for (const char *c = name; *c; c++)
        is_plain &= isalnum((unsigned char)*c) || *c == '_' || *c == '-';
    if (!is_plain)
        return ini_fail(ini, section->line, error, "a rule's name is up to 63 letters, digits, - and _");
    if (policy->rule_count == MAX_RULES)
        return ini_fail(ini, section->line, error, "more than %d rules", MAX_RULES);
    FORMAT(rule.name, "%s", name);
    settings_apply_defaults(rule_setting_table, &rule);
    APPEND(policy->rules, policy->rule_count, rule);
    return true;
}

/* [rule NAME] or [rule NAME for PATTERN]. Variants come in a second pass, so that they start from the finished rule. */
static bool read_section(struct policy *policy, const struct ini *ini, const struct ini_section *section,
                         bool takes_variants, struct error *error)
{
    AUTO_FREE char *name = must_strdup(section->argument);
    char *pattern = name + strcspn(name, " \t");
    if (*pattern)
        *pattern++ = '\0';
    pattern += strspn(pattern, " \t");
    bool is_variant = *pattern, has_for = strncasecmp(pattern, "for", 3) == 0 && isblank((unsigned char)pattern[3]);
    pattern += has_for ? 3 + strspn(pattern + 3, " \t") : 0;
    if (!*name || !ini_unquote(name) || (is_variant && (!has_for || !ini_unquote(pattern) || !*pattern)))
        return ini_fail(ini, section->line, error, "expected [rule NAME] or [rule NAME for APPLICATION]");
    if (is_variant != takes_variants)
        return true;

    size_t index = policy_find(policy, name);
    if (index == policy->rule_count &&
        !(is_variant ? unknown_rule(policy, ini, section, name, error) : add_rule(policy, ini, section, name, error)))
        return false;
    if (!is_variant)
        return configure(ini, section, &policy->rules[index], error);

    struct rule variant = policy->rules[index];
    if (variant.kind == RULE_DAEMON)
        return ini_fail(ini, section->line, error, "%s is about clrwatch itself, not an application", variant.name);
    if (policy->variant_count == MAX_VARIANTS || strlen(pattern) >= sizeof variant.applications)
        return ini_fail(ini, section->line, error, "more than %d variants, or a pattern over 127 bytes", MAX_VARIANTS);
    FORMAT(variant.applications, "%s", pattern);
    APPEND(policy->variants, policy->variant_count, variant);
    return configure(ini, section, &policy->variants[policy->variant_count - 1], error);
}

static void release_policy(void *block)
{
    struct policy *policy = block;
    free(policy->rules);
    free(policy->variants);
}

const struct policy *policy_new(const struct ini *ini, struct error *error)
{
    AUTO_UNREF struct policy *policy = shared_new(sizeof *policy, release_policy);
    for (size_t i = 0; i < BUILT_IN_RULES; i++) {
        APPEND(policy->rules, policy->rule_count, built_in[i]);
        policy->rules[i].index = i;
        policy->rules[i].is_enabled = true;
    }
    for (int takes_variants = false; takes_variants <= true; takes_variants++)
        for (size_t i = 0; i < ini->section_count; i++)
            if (text_equal(ini->sections[i].kind, "rule") &&
                !read_section(policy, ini, &ini->sections[i], takes_variants, error))
                return NULL;
    return shared_ref(policy);
}
