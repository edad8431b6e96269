/* Whether clrwatch is attached and caught up, so that a quiet process really is quiet. It judges only the status that
 * it is given, so any thread may call it. */
#pragma once

#include "ingest/status.h"

struct readiness {
    bool is_ready;
    struct error problem; /* the one to mend first; empty when ready */
};

struct readiness readiness_of(const struct ingest_status *ingest);
