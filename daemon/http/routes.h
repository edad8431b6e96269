/* Every route, declared once beside its handler. */
#pragma once

#include "http/request.h"

extern const struct route route_processes, route_process, route_history, route_status, route_health, route_ready;

extern const struct route *const routes[]; /* ends with NULL */

/* NULL if none matches. Copies out what stands for {id}, or an empty text. */
const struct route *route_find(const char *path, char *id, size_t id_size);
