/* Tells beforehand whether a rundown would be brief enough to take without being asked for. Any thread may call it. */
#pragma once

#include "capture/mappings.h"

/* Whether a rundown should carry the maps from code to IL. Runtimes before .NET 9 send them unasked. */
bool rundown_has_cheap_il_maps(unsigned runtime_major);

/* False too if the version or the amount of code is unknown, or if the memory that is left might not do. */
bool rundown_is_brief(const struct mappings *mappings, unsigned runtime_major, uint64_t spare_bytes);
