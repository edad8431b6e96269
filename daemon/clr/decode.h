/* Turns payloads into typed events. Fields are looked up by name once per event class, and by index after that.
 * The worker that owns a trace keeps its bindings and decodes its events. Nothing here has state of its own. */
#pragma once

#include "clr/event_types.h"
#include "clr/shape.h"
#include "ingest/record.h"

struct clr_binding {
    const struct clr_event_type *type; /* NULL in a zeroed binding */
    enum clr_kind kind;
    enum wire_format format;
    uint64_t keyword; /* the one that a process must have for such an event to fire; 0 if it needs none */
    struct ctf_field fields[CLR_MAX_FIELDS];
    struct clr_shape shape; /* for EventPipe */
};

bool clr_knows(const char *event_name);

/* False for an unknown event, and for one that lacks a field that we read. */
bool clr_bind(const char *event_name, enum wire_format format, const void *description, struct clr_binding *ret);

/* False if the payload is too short. */
bool clr_decode(const struct clr_binding *binding, const struct event_record *record, struct clr_event *ret);
