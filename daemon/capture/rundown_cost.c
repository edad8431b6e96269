#include "capture/rundown_cost.h"

#define FIRST_WITH_RUNDOWN_KEYWORDS 9
#define FIRST_WITH_CHEAP_IL_MAPS 10 /* on .NET 9 they make a rundown's stall nine times as long */

/* A rundown's time and memory grow with the number of methods, which the size of the compiled code bounds. If all
 * of it were empty methods, these sizes would take the process about a second. Real code takes a tenth of that. */
#define MAX_CODE_WITH_KEYWORDS (10 * MIB)
#define MAX_CODE_WITHOUT (3 * MIB)
#define MEMORY_PER_CODE 24 /* twice the most that a rundown was seen to add */

bool rundown_has_cheap_il_maps(unsigned runtime_major)
{
    return runtime_major >= FIRST_WITH_CHEAP_IL_MAPS;
}

bool rundown_is_brief(const struct mappings *mappings, unsigned runtime_major, uint64_t spare_bytes)
{
    size_t most = runtime_major >= FIRST_WITH_RUNDOWN_KEYWORDS ? MAX_CODE_WITH_KEYWORDS : MAX_CODE_WITHOUT;
    return runtime_major && mappings->compiled_bytes && mappings->compiled_bytes <= most &&
           mappings->compiled_bytes <= spare_bytes / MEMORY_PER_CODE;
}
