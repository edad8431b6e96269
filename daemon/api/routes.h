/* Every route of the API, declared once beside its handler. The tables are constant, so any thread may read them. */
#pragma once

#include "api/query.h"

#define VIEW_PATH(name) "/api/v1/processes/{id}/" name

extern const struct route route_processes, route_process, route_history, route_status, route_health, route_ready,
    route_alerts, route_rules, route_stacks, route_latest_stacks, route_metrics, route_openapi, route_services;
extern const struct route route_compare;
extern const struct route route_jit, route_methods, route_inlining, route_tail_calls, route_perf_map, route_code,
    route_timeline, route_loader, route_gc, route_roots, route_dump_roots, route_exceptions, route_contention,
    route_system, route_findings;
extern const struct route route_incidents, route_incident, route_unwatched, route_watch;
extern const struct route route_heap_estimate, route_heap_graph, route_heap_latest, route_heap_growth;

/* Each ends with NULL. */
extern const struct route *const core_routes[], *const view_routes[];

/* The route for a path, or NULL. What stands for the {word} in its path is written to `word`. */
const struct route *route_find(const struct api *api, const char *path, char *word, size_t word_size);

/* The last words of a view's path. */
static inline const char *view_name(const struct route *route)
{
    return route->path + strlen(VIEW_PATH(""));
}
