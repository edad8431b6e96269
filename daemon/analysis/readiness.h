/* Whether clrwatch is attached and caught up, so that a quiet process really is quiet. It judges only the copies that
 * it is given, so any thread may call it. */
#pragma once

#include "ingest/ingest.h"
#include "lttng/supervisor/supervisor_status.h"

struct readiness {
    bool is_ready;
    struct error problem; /* the one to mend first; empty when ready */
};

/* `supervisor` is NULL if the session is not ours. `now_ns` is monotonic. */
struct readiness readiness_of(const struct ingest_status *ingest, const struct supervisor_status *supervisor,
                              uint64_t now_ns);
