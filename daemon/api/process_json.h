/* A process as the API and the report show it. */
#pragma once

#include "api/api.h"
#include "common/json.h"
#include "tracker/snapshot.h"

json_t *process_json(const struct api *api, const struct process_view *view, uint64_t window_ns);

/* With "complete". */
json_t *figures_json(const struct process_view *view, const struct figures *figures);

/* Null if the figure is not being measured. */
json_t *figure_json(const struct process_view *view, const struct figures *figures, enum figure figure);

/* The difference of two totals. False if either may lack something, since that difference is then no bound at all. */
bool live_count(const struct process_view *view, enum figure added, enum figure removed, uint64_t *ret);
