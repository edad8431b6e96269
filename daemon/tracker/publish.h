/* Copies what a worker knows into the immutable blocks that other threads may read. It keeps no state, and runs on the
 * worker's thread. The caller owns the one reference to each block. */
#pragma once

#include "tracker/detail.h"
#include "tracker/table.h"

/* Holds the views and the positions of the traces. The caller fills in the rest before it shares the block. */
struct snapshot *publish_snapshot(const struct table *table, const struct traces *traces, unsigned worker);

const struct detail *publish_detail(struct tracked *tracked, unsigned worker);
