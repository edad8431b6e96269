/* Chooses and gathers one side of `compare`, from a daemon or a recording. The caller owns the results, and calls these
 * on the main thread. */
#pragma once

#include "api/compare/side.h"
#include "app/configuration.h"
#include "cli/client.h"

/* `wanted` is as in selection.h, and must fit the processes of one service and version. Both log why they fail. */
bool side_of_daemon(struct api_client *client, const char *wanted, struct members *members, struct phases *phases);
bool side_of_recording(const struct configuration *configuration, const char *path, const char *wanted,
                       struct members *members, struct phases *phases);
