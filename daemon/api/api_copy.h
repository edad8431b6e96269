/* A copy of all that the main thread changes in the api, for work on another thread. The main thread makes it, and it
 * may not move afterwards. */
#pragma once

#include "api/api.h"

struct api_copy {
    struct api api;
    struct settings settings;
    struct links links;
    struct self_watch self_watch;
    struct checkpoint_writer_status checkpoints;
    struct daemon_counters counters;
};

/* What cannot be copied is left out, so that a handler that needs it fails at once and not in a rare race. */
const struct api *api_copy_from(struct api_copy *copy, const struct api *api);
