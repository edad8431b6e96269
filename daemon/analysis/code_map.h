/* Which compiled method lay at which address at one moment. It is worked out from the journals when someone asks, so
 * that a storm pays for no index. Any thread may call it. The caller owns the map, whose entries stay with the copy of
 * the journals. */
#pragma once

#include "stats/journals.h"

/* The methods that were live at that time, by address. */
struct entries code_map_at(const struct journals_copy *journals, uint64_t time_ns);

/* NULL if no method holds the address. */
const struct entry *code_map_find(const struct entries *map, uint64_t address);
