/* Chooses the daemon's sources from its settings, and runs them on the reader's thread. The main thread calls these. */
#pragma once

#include "api/api.h"
#include "ingest/reader.h"

#define OWN_SESSION "clrwatch" /* unless the settings name another */

/* A zeroed struct is stopped. */
struct input {
    struct reader *reader;       /* owned */
    struct watchlist *watchlist; /* owned; NULL for a recording */
};

/* Sets the api's mode and its watchlist. `recording` may be NULL. */
bool input_start(struct input *input, struct ev_loop *main_loop, const char *recording, struct api *api,
                 struct error *error);

/* In this order. Between the two, the caller's thread is the reader's. */
void input_halt(struct input *input);
void input_close(struct input *input);

/* A reader with that recording as its only source, for the caller to step and to free. NULL if it cannot be read. */
struct reader *input_open_recording(struct ingest *ingest, const char *path, struct error *error);
