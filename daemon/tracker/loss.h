/* Charges lost events to processes. Nothing says whose events were lost, so every process that shared the buffer at the
 * time is told. It keeps no state, and runs on the worker's thread. */
#pragma once

#include "tracker/table.h"

void loss_charge(const struct tracked *tracked, const struct loss_record *loss);
void loss_charge_all(const struct table *table, const struct trace *trace, const struct loss_record *loss);

/* A loss with no end also touches the processes that appear after it was reported. */
void loss_charge_new_process(const struct tracked *tracked);
