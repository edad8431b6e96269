/*
 * The bridge's own event, clrwatch:process_start. The runtime's events do not say which keywords are on, and a reader
 * needs that to tell a figure that is zero from one that is not measured.
 */
#pragma once

/* Fires the event on the first call only. The caller holds the registry lock, and the tracer is loaded. */
void process_start_announce(void);
