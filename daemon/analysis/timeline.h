/* JIT and loader work in order for each thread, nested as it happened.
 *
 * Nesting comes from the times of finished operations alone. A lost event or a start with no end can therefore remove
 * or shorten one operation, but cannot misplace another. Filtering comes first, so a hidden child's time stays with
 * its parent. Any thread may call it. The caller owns the steps, whose entries stay with the copy of the journals.
 */
#pragma once

#include "stats/journals.h"

enum step_kind { STEP_JIT, STEP_R2R_FOUND, STEP_R2R_NOT_FOUND, STEP_ASSEMBLY, STEP_BIND, STEP_TYPE, STEP_KINDS };
extern const char *const step_kind_names[STEP_KINDS + 1]; /* ends with NULL */

struct timeline_filter {
    unsigned kinds;            /* a bit for each enum step_kind */
    uint32_t tid;              /* 0 for all */
    uint64_t from_ns, to_ns;   /* operations that touch this span */
    struct entry *const *kept; /* methods that may have left the journals */
    size_t kept_count;
};

struct step {
    const struct entry *entry;
    enum step_kind kind;
    uint32_t depth;
    uint64_t inclusive_ns, exclusive_ns;
};

struct steps {
    struct step *items; /* owned; by thread, and then each parent before its children */
    size_t count;
    uint64_t outermost_ns; /* summed over threads */
};

struct steps timeline_build(const struct journals_copy *journals, const struct timeline_filter *filter);
void steps_free(struct steps *steps);

/* A step, or a run of short ones that are drawn as one. */
struct bar {
    const struct step *longest;
    uint64_t start_ns, end_ns, exclusive_ns;
    uint32_t depth;
    size_t steps;
};

struct bars {
    struct bar *items; /* the caller's to free; in the order of the steps */
    size_t count;
    uint64_t merged_below_ns; /* 0 if each step has its own */
};

/* Merges ever longer steps with their neighbours until there are at most that many bars, or one for each thread. */
struct bars timeline_bars(const struct steps *steps, size_t most);

/* The method, type or assembly. The caller frees it. */
char *step_name(const struct step *step);
