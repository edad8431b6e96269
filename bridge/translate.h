/* Turns the descriptor of an ABI 0 event into one for the installed tracer. */
#pragma once

#include "event.h"

/* Returns NULL if the event has a field that the bridge cannot record, or if memory runs out. */
struct event *translate_event(const struct abi0_event *source, const struct lttng_ust_probe_desc *provider);

/* Only for an event that the tracer has not accepted. */
void translated_event_free(struct event *event);
