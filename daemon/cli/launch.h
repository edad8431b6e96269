/* Finds the bridge that belongs to this program.
 *
 * `run` and `env` preload it, and `doctor` looks beside it for the drop-ins. This keeps no state, and is called on the
 * main thread.
 */
#pragma once

#include "common/base.h"

#define BRIDGE_FILE "liblttng-ust.so.0"

/* Beside the program in a build folder, or in its place after installing. The caller frees it. */
char *bridge_folder(struct error *error);
