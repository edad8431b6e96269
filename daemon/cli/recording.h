/* Reads a recording for a command, on the main thread, and shows a terminal how far it has come. */
#pragma once

#include "app/engine.h"

/* Returns when the engine has taken in all of it. False if it cannot be read. */
bool read_recording(struct engine *engine, const char *path, struct error *error);
