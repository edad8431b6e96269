/* Tells whether LTTng events can be expected of a .NET process, by putting the checks of this folder in order. It keeps
 * no state, and any thread may call it that can bear to wait for /proc. */
#pragma once

#include "discovery/local_process.h"
#include "discovery/obstacle.h"

/* No obstacle means that it writes into buffers of a session daemon that we share. Nothing in the result comes from
 * its arguments but the program's name, since they may hold secrets. */
struct obstacle diagnose(const struct local_process *process);

/* Whether that result may change while the process runs. */
bool diagnosis_can_change(enum obstacle_kind kind);
