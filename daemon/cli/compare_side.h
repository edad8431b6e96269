/* Gathers one side of `compare`. A recording is asked the same questions as a daemon, through the API's routes, so the
 * two cannot disagree. The caller owns the results, and calls these on the main thread. */
#pragma once

#include "analysis/phases.h"
#include "app/configuration.h"
#include "cli/client.h"
#include "stats/identity.h"

/* What a side is made of. A zeroed struct is empty. */
struct members {
    struct identity *items; /* owned; they hold only what selects and names a process */
    size_t count;
};

/* `wanted` is as in selection.h, and must fit the processes of one service and version. Both log why they fail. */
bool side_of_daemon(struct api_client *client, const char *wanted, struct members *members, struct phases *phases);
bool side_of_recording(const struct configuration *configuration, const char *path, const char *wanted,
                       struct members *members, struct phases *phases);
