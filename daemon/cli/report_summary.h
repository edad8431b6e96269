/* What `report` has found in a recording. Both formats print this one struct, so they cannot disagree. The caller owns
 * it, and calls these on the main thread. */
#pragma once

#include "analysis/findings.h"
#include "app/engine.h"

struct report_summary {
    const struct ingest_status *ingest; /* owned */
    struct roster roster;
    struct findings *findings; /* owned; one for each process of the roster, in its order */
    struct alerts alerts;      /* those that were raised, the most urgent first */
};

/* The engine must have read the whole recording. */
struct report_summary report_summary_of(struct engine *engine);
void report_summary_clear(struct report_summary *summary);
