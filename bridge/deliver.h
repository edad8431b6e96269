/*
 * The event path. It runs on the runtime's threads, under the tracer's read lock, and takes no other lock and no
 * memory of its own.
 */
#pragma once

#include "event.h"

/*
 * Gives one firing to every session and trigger that wants it. `slots` holds 8 bytes per field, or 16 (count, then
 * pointer) for an array or sequence: the format that the filters of both ABIs read. Keeps errno.
 */
void deliver(const struct event *event, const char *slots, void *caller);

/*
 * Gives the event now, with the slots `first`. Any session that starts later gets it with the slots `again`, before its
 * first other event. Call it once, before any site is on. `again` is borrowed for good.
 */
void deliver_to_every_session(struct event *event, const char *first, const char *again);

/* deliver(), as an event's ABI 0 filter, which also shows the firing to the event's observer. Always rejects. */
uint64_t deliver_from_probe(struct abi0_filter *filter, const char *slots);
