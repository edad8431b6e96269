#include "http/routes.h"

#define ID "{id}"

const struct route *const routes[] = {
    &route_processes, &route_process, &route_history, &route_status, &route_health, &route_ready, NULL,
};

static bool matches(const char *pattern, const char *path, char *id, size_t id_size)
{
    const char *hole = strstr(pattern, ID);
    *id = '\0';
    if (!hole)
        return text_equal(pattern, path);
    if (strncmp(pattern, path, (size_t)(hole - pattern)) != 0)
        return false;
    path += hole - pattern;
    size_t length = strcspn(path, "/");
    format_into(id, id_size, "%.*s", (int)length, path);
    return length && text_equal(hole + strlen(ID), path + length);
}

const struct route *route_find(const char *path, char *id, size_t id_size)
{
    const struct route *const *route = routes;
    while (*route && !matches((*route)->path, path, id, id_size))
        route++;
    return *route;
}
