/* The daemon: the engine, its input, the HTTP server, the notifiers and the checkpoints, wired to one event loop. It
 * owns them all, and starts and stops them in order. The calling thread becomes the main thread. */
#pragma once

#include "config/flags.h"

/* All are borrowed until daemon_run() returns. */
struct daemon_options {
    const struct flags *flags;
    const char *config_path; /* read again on SIGHUP; may be NULL */
    const char *recording;   /* to serve in place of live sessions; may be NULL */
};

/* Runs until SIGTERM or SIGINT. False if it could not start, after it has logged why. */
bool daemon_run(const struct daemon_options *options);
