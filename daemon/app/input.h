/* Where the daemon's events come from: a recording, or relays, with a supervisor if the session is ours. */
#pragma once

#include "api/api.h"

/* A zeroed struct is stopped. */
struct input {
    struct replay *replay;
    pthread_t replay_thread;
    atomic_bool is_stopping;
    struct live *live;
    struct supervisor *supervisor;
};

/* Sets the api's mode and supervisor. `recording` may be NULL. */
bool input_start(struct input *input, const char *recording, struct api *api, struct error *error);

/* In this order. Between the two, the caller is the reader. */
void input_halt(struct input *input);
void input_close(struct input *input);
