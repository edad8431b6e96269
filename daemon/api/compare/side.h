/* Gathers one side of a comparison from the API's own answers, so that the route, a daemon's client and a recording
 * cannot disagree. The caller owns the results, and any thread that may run a query may call these. */
#pragma once

#include "analysis/phases.h"
#include "api/query.h"

/* What a side is made of. A zeroed struct is empty. */
struct members {
    struct identity *items; /* owned; only what selects and names a process is read */
    size_t count;
};

/* Whoever answers. */
struct informant {
    /* `id` is that of a process, or "" for a route that is about none. Returns NULL on failure. */
    json_t *(*ask)(void *context, const struct route *route, const char *id, struct error *error);
    void *context;
};

/* Answers from this program's statistics. It borrows the api. */
struct informant informant_of(const struct api *api);

/* Whether the members, of which there is at least one, can count as one side. `wanted` is what has selected them. */
bool members_are_replicas(const struct members *members, const char *wanted);

/* `process` is as the API lists it. */
bool side_add_process(const struct informant *informant, const json_t *process, struct phases *phases,
                      struct error *error);
