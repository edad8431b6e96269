/* Puts what the supervisor knows into the live source's status, in terms that need no LTTng to read. It keeps no
 * state, and the reader's thread calls it. */
#pragma once

#include "ingest/status.h"
#include "lttng/supervisor/supervisor_status.h"

struct control_status *live_control_status(const struct supervisor_status *supervisor); /* the caller frees it */
