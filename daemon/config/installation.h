/* Finds the bridge that belongs to this program.
 *
 * `run` and `env` preload it, and the drop-ins lie beside it. This keeps no state, and any thread may call it.
 */
#pragma once

#include "common/base.h"

#define BRIDGE_FILE "liblttng-ust.so.0"

/* Beside the program in a build folder, or in its place after installing. The caller frees it. */
char *bridge_folder(struct error *error);
