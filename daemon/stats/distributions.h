/* What is kept of a process's whole life besides its figures, and is small enough for every summary. */
#pragma once

#include "clr/cause.h"
#include "common/histogram.h"
#include "common/topk.h"

struct distributions {
    struct histogram jit;
    struct histogram pauses[3]; /* by the oldest generation collected in them */
    uint64_t causes[CAUSE_COUNT][TOPK_SUMS];
    struct clr_heap_stats heap; /* after the latest collection */
};
