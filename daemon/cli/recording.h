/* Reads a recording for a command, on the main thread, and shows a terminal how far it has come. */
#pragma once

#include "app/engine.h"
#include "cli/command.h"

/* As configuration_load(). Unless --workers asks for threads, the statistics are kept on the calling thread. */
struct configuration *configuration_for_recording(const struct invocation *invocation, struct error *error);

/* Returns when the engine has taken in all of it. False if it cannot be read. */
bool read_recording(struct engine *engine, const char *path, struct error *error);
