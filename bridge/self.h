/* What the process can find out about itself. It is read once, while the runtime starts, under the registry lock. */
#pragma once

#include <stdint.h>

#include "../common/origin.h"

/* When the kernel started the process, in clock ticks since boot; 0 without /proc. */
uint64_t self_start_ticks(void);

void self_read_origin(struct origin *origin);
