/* Every route of the API, declared once beside its handler. */
#pragma once

#include "http/request.h"

#define VIEW_PATH(name) "/api/v1/processes/{id}/" name

extern const struct route route_processes, route_process, route_history, route_status, route_health, route_ready,
    route_alerts, route_rules, route_stacks, route_metrics, route_openapi;
extern const struct route route_jit, route_methods, route_inlining, route_tail_calls, route_perf_map, route_code,
    route_timeline, route_loader, route_gc, route_roots, route_dump_roots, route_exceptions, route_contention,
    route_system, route_findings;

/* Each ends with NULL. */
extern const struct route *const core_routes[], *const view_routes[];

/* Sets the request's route, or NULL if none matches, and its path word. */
void route_request(struct request *request, const char *path);

static inline bool route_has_process(const struct route *route)
{
    return strstr(route->path, "{id}");
}
