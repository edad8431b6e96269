/* What `report` has found in a recording. Both formats print this one struct, so they cannot disagree. The caller owns
 * it, and calls these on the main thread. */
#pragma once

#include "analysis/findings.h"
#include "app/engine.h"

/* What was asked for. A zeroed struct is all of the recording. */
struct report_scope {
    const char *process; /* borrowed; see selection.h */
    uint64_t from_unix_ns, to_unix_ns;
};

struct report_process {
    const struct process_view *view; /* the roster's */
    uint64_t window_ns;              /* reaches back to the scope's start, if it has one */
    struct figures figures;          /* within the scope */
    bool is_cut;                     /* they leave out its earlier life */
    uint64_t since_ns;               /* where they start */
    struct findings findings;        /* of its whole life */
    json_t *callers;                 /* owned; of FINDING_OF_STORM, or NULL */
};

struct report_summary {
    struct report_scope scope;
    const struct ingest_status *ingest; /* owned */
    struct roster roster;               /* also those outside the scope */
    struct report_process *processes;   /* owned; in the roster's order */
    size_t process_count;
    bool lacks_history;   /* some figures start later than the scope does */
    struct alerts alerts; /* those that were raised, the most urgent first */
};

/* The engine must have read the recording up to the scope's end. */
struct report_summary report_summary_of(struct engine *engine, const struct report_scope *scope);
void report_summary_clear(struct report_summary *summary);
