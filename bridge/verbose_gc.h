/*
 * The site of GCJoin_V2 is the collector's verbose switch. While it is on, the collector formats a type name for each
 * allocation tick and for each pinned object, wanted or not. So the bridge sets that site itself: on while a session
 * wants it, unless that would harm the process.
 *
 * The collector reads the switch when it starts, and in each collection just after firing GCStart_V2. These functions
 * are called under the registry lock. The observers that they install run on the runtime's threads.
 */
#pragma once

#include "event.h"

#define VERBOSE_GC_SWITCH "DotNETRuntime:GCJoin_V2"

/* Comes before the others, once the bridge's own events are registered. */
void verbose_gc_start(uint64_t keywords);

/* Whether the site of this name has to stay on, so that its event is seen with or without a session. */
bool verbose_gc_needs(const char *name);

/* Installs the event's observer, if it has one. */
void verbose_gc_observe(struct event *event);

/* Takes over the state of the switch, and gives it up if `event` is NULL. The site is used until readers are awaited.
 */
void verbose_gc_set_switch(struct abi0_site *site, const struct event *event);
