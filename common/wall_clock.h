/* How far the wall clock is ahead of the monotonic one. Both are slewed alike, so only a step or a suspend moves it.
 *
 * Any thread may ask. Nothing is kept here: a caller that watches for steps keeps the offset that it last saw.
 */
#pragma once

#include "common/clock.h"

static inline uint64_t wall_clock_offset_ns(void)
{
    /* Being preempted between the two readings would look like a step. */
    for (;;) {
        uint64_t before_ns = monotonic_ns(), wall_ns = clock_ns(CLOCK_REALTIME);
        if (monotonic_ns() - before_ns < MILLISECOND)
            return wall_ns - before_ns;
    }
}

static inline bool wall_clock_has_stepped(uint64_t old_offset_ns, uint64_t offset_ns)
{
    int64_t step_ns = (int64_t)(offset_ns - old_offset_ns), tolerance_ns = SECOND / 2;
    return step_ns > tolerance_ns || step_ns < -tolerance_ns;
}
