/* Where one rule stands for one subject, and the one state machine that all rules share. A verdict is a plain value,
 * which the thread that judges its subject changes.
 *
 *     inactive <-> pending -> firing -> (calm for resolve_after, and not blind) -> inactive
 */
#pragma once

#include "alerts/notice.h"
#include "alerts/rules/policy.h"

enum rule_state { RULE_INACTIVE, RULE_PENDING, RULE_FIRING };
extern const char *const rule_state_names[];

/* Why a rule stands where it does: the answer to "why did it not fire?". */
#define REASONS(X)                                                                                                     \
    X(NOT_JUDGED, "not_judged_yet", "Its first step has not ended yet.")                                               \
    X(DISABLED, "disabled", "The rule is disabled.")                                                                   \
    X(NOT_MEASURED, "not_measured", "The events that it needs are not being recorded.")                                \
    X(TOO_YOUNG, "too_young", "The process is younger than min_age.")                                                  \
    X(BELOW, "below_threshold", "The value is below the threshold.")                                                   \
    X(MOSTLY_FINITE, "mostly_finite_work", "Most compilations are of ordinary methods, as in a warm-up.")              \
    X(IN_STORM, "storm_is_firing", "JitStorm has the same work in hand.")                                              \
    X(TOO_FEW_PERIODS, "too_few_periods", "Fewer than seven periods have passed without loss.")                        \
    X(NOT_STEADY, "not_steady", "The minimum has not risen in every period.")                                          \
    X(TOO_BRIEF, "too_brief", "The work has not kept its pace for four windows.")                                      \
    X(DYING_DOWN, "dying_down", "The work is getting less, as in a warm-up.")                                          \
    X(BLIND, "blind", "Events are missing, so the value is a lower bound.")                                            \
    X(NO_COLLECTION, "no_collection_seen", "Only a collection measures the heap, and none has been seen.")             \
    X(NOT_SAMPLED, "not_sampled",                                                                                      \
      "It needs a process in this host's /proc. A figure of a limit also needs that limit, and one of the hardware "   \
      "needs hardware_counters.")                                                                                      \
    X(NOT_WATCHED, "not_watched",                                                                                      \
      "It needs a watch on the process's own host: run `clrwatch watch PID`, or name its service under [watch].")      \
    X(NO_LIMIT, "no_limit_known",                                                                                      \
      "Its cgroup has no memory limit, and no heap limit is known. To read that of another user's process, add the "   \
      "drop-in stacks.conf.")                                                                                          \
    X(NO_FULL_COLLECTION, "no_full_collection_seen",                                                                   \
      "Only a full collection tells what is alive, and none has been seen.")                                           \
    X(TOO_FEW_RISES, "too_few_rises", "What survives a full collection has not risen three times.")                    \
    X(LEVELLING_OFF, "levelling_off", "The growth has slowed or stopped, as when a cache has filled.")                 \
    X(HOLDS, "condition_holds", "The condition holds.")                                                                \
    X(EXITED, "exited", "The process has exited.")

enum reason {
#define X(name, ...) REASON_##name,
    REASONS(X)
#undef X
};

/* What a rule makes of one step. */
struct reading {
    double value, threshold;
    const char *unit;
    enum reason reason;
    bool is_suspect; /* enough for pending */
    bool is_met;     /* enough for firing */
    bool is_calm, is_blind;
};

struct verdict {
    enum rule_state state;
    struct reading reading; /* the latest */
    uint64_t since_ns;      /* when the condition began to hold; 0 if it does not */
    uint64_t calm_ns;       /* for how long a firing rule has been calm */
    uint64_t hot_steps;     /* a bit for each step of the window, the latest lowest */
};

/* For a rule whose condition has to hold without a break: fills in `is_suspect` and `is_met`. */
void verdict_time_condition(struct verdict *verdict, const struct rule *rule, struct reading *reading, bool holds,
                            uint64_t now_ns);

void verdict_step(struct verdict *verdict, const struct rule *rule, const struct reading *reading, uint64_t step_ns);

/* Whether it has become pending or firing, other than by falling back. That calls for a new alert. */
bool verdict_has_risen(const struct verdict *verdict, enum rule_state before);

/* The notice for a verdict that has not risen, or NULL if it was inactive already. `resolution` says why, should it
 * have stopped firing. */
struct notice *verdict_notice(const struct verdict *verdict, enum rule_state before, struct alert_subject subject,
                              uint64_t unix_ns, enum resolution resolution);

bool reading_has_value(const struct reading *reading);

const char *reason_code(enum reason reason);
const char *reason_message(enum reason reason);
