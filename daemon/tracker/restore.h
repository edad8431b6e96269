/* Carries a process over a restart: says what a checkpoint must keep of its place in the tracker, and puts it back
 * there. It keeps no state. Restoring happens on the main thread, before the workers start. */
#pragma once

#include "tracker/table.h"

struct tracking_state tracking_state_of(const struct tracked *tracked);

/* Takes the modules out of `saved`, and shares or copies the rest. The caller has made room in the table. */
void restore_process(struct table *table, struct traces *traces, struct process_context *context,
                     const struct saved_stats *all, struct saved_process *saved);
