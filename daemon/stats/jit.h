/* Pairs and counts the compilations of one process. */
#pragma once

#include "clr/event.h"
#include "stats/spans.h"

struct jit {
    struct spans compiling;
};

void jit_started(struct jit *jit, const struct clr_event *event);
void jit_loaded(struct jit *jit, const struct clr_event *event, uint64_t *row);
void jit_forget_starts(struct jit *jit);
