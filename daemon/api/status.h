/* The state of clrwatch itself, for the routes, the report and the daemon's own checks. Any thread may call these. */
#pragma once

#include "analysis/readiness.h"
#include "api/query.h"

json_t *ingest_json(const struct ingest_status *status, const struct roster *roster);
