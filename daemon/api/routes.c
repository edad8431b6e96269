#include "api/routes.h"

const struct route *const core_routes[] = {
    &route_processes,   &route_process,
    &route_services,    &route_compare,
    &route_unwatched,   &route_alerts,
    &route_incidents,   &route_incident,
    &route_rules,       &route_status,
    &route_metrics,     &route_health,
    &route_ready,       &route_openapi,
    &route_stacks,      &route_latest_stacks,
    &route_watch,       &route_heap_estimate,
    &route_heap_graph,  &route_heap_latest,
    &route_heap_growth, NULL,
};

const struct route *const view_routes[] = {
    &route_history,
    &route_findings,
    &route_jit,
    &route_methods,
    &route_inlining,
    &route_tail_calls,
    &route_perf_map,
    &route_code,
    &route_timeline,
    &route_loader,
    &route_gc,
    &route_roots,
    &route_dump_roots,
    &route_exceptions,
    &route_contention,
    &route_system,
    NULL,
};

static bool matches(const char *pattern, const char *path, char *word, size_t word_size)
{
    size_t before = strcspn(pattern, "{");
    *word = '\0';
    if (!pattern[before])
        return text_equal(pattern, path);
    if (strncmp(pattern, path, before) != 0)
        return false;
    path += before;
    size_t length = text_equal(pattern + before, "{file}") ? strlen(path) : strcspn(path, "/"); /* may be in a folder */
    format_into(word, word_size, "%.*s", (int)length, path);
    return length && text_equal(strchr(pattern, '}') + 1, path + length);
}

const struct route *route_find(const struct api *api, const char *path, char *word, size_t word_size)
{
    for (const struct route *const *const *list = api->route_lists; *list; list++)
        for (const struct route *const *route = *list; *route; route++)
            if (matches((*route)->path, path, word, word_size))
                return *route;
    return NULL;
}
