#include "stats/jit_pace.h"

#include "common/base.h"
#include "common/clock.h"

#define PS_PER_NS 1000
#define FIXED_COST_BYTES 64 /* an empty method takes as long as this much code */
#define PLAUSIBLE_SPREAD 3  /* some code is this much harder to compile than the easiest */

/* The estimate settles where the steps balance, so with steps of nine to one it follows the quickest tenth. */
#define STEP_DOWN 8
#define STEP_UP (9 * STEP_DOWN)

uint64_t jit_pace_work_ns(struct jit_pace *pace, uint64_t wall_ns, uint32_t native_bytes)
{
    if (!wall_ns)
        return 0;
    uint64_t bytes = (uint64_t)native_bytes + FIXED_COST_BYTES;
    uint64_t ps_per_byte = MAX(MIN(wall_ns, HOUR) * PS_PER_NS / bytes, 1);
    if (!pace->ps_per_byte)
        pace->ps_per_byte = ps_per_byte;
    else if (ps_per_byte < pace->ps_per_byte)
        pace->ps_per_byte -= pace->ps_per_byte / STEP_DOWN;
    else
        pace->ps_per_byte += pace->ps_per_byte / STEP_UP + 1;

    uint64_t plausible_ps_per_byte = PLAUSIBLE_SPREAD * pace->ps_per_byte;
    return ps_per_byte <= plausible_ps_per_byte ? wall_ns : plausible_ps_per_byte * bytes / PS_PER_NS;
}
