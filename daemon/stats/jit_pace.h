/* Tells the work in a compilation from the time that its thread waited for a CPU. The events give only wall time, which
 * an overloaded host stretches many times over. But even there some compilations run undisturbed, and they show how
 * fast this process compiles. It is a plain value of the worker that owns the process, and starts as zero. */
#pragma once

#include <stdint.h>

struct jit_pace {
    uint64_t ps_per_byte; /* about one compilation in ten is quicker than this */
};

/* Learns from one compilation, and returns the part of its time that is plausible for its size. */
uint64_t jit_pace_work_ns(struct jit_pace *pace, uint64_t wall_ns, uint32_t native_bytes);
