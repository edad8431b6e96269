/* What we know of each type of event: its names, what switches it on, and how to read it. The rows are in
 * event_table.c. A session's tracepoints and a profile's keyword mask both follow from them. Everything here is
 * constant, so any thread may use it. */
#pragma once

#include "clr/event.h"
#include "config/profile.h"
#include "ctf/fields.h"

#define CLR_MAX_FIELDS 8
#define CLR_LEVEL_VERBOSE 5

/* The fields that a decoder asked for, in its order, within one payload. */
struct clr_fields {
    const struct ctf_field *wanted;
    const uint8_t *payload;
    const struct ctf_marks *marks;
    bool has_utf16;
};

struct clr_event_type {
    const char *name;     /* of its LTTng tracepoint */
    uint16_t id, version; /* in the runtime's manifest, by which EventPipe names it; the bridge's events have id 0 */
    enum profile profile; /* the least one that enables it; PROFILE_NONE if none does */
    uint64_t keyword;     /* which that profile's mask gets on its behalf; may be 0 */
    bool needs_keyword;   /* false if the runtime sends it to LTTng whatever the mask says */
    const char *filter;   /* for the session's rule; may be NULL */
    bool is_verbose;      /* EventPipe sends it only to a session of that level */
    bool is_rundown;      /* of the rundown's provider, which has ids of its own */

    bool is_read; /* if not, it is only enabled, and the rest is unset */
    enum clr_kind kind;
    const char *fields[CLR_MAX_FIELDS];
    const char *shape; /* of those fields in EventPipe; see shape.h */
    void (*from_fields)(const struct clr_fields *fields, struct clr_event *event);
    void (*from_packed)(struct cursor *bytes, struct clr_event *event); /* see packed.h */
};

extern const struct clr_event_type clr_event_types[]; /* ends with a null name */

/* These return NULL if there is no such type. Several types can have one kind, and the first stands for them all. */
const struct clr_event_type *clr_event_type_named(const char *name);
const struct clr_event_type *clr_event_type_with_id(unsigned id, unsigned version);
const struct clr_event_type *clr_event_type_of_kind(enum clr_kind kind);

/* The row that reads an event of EventPipe: the latest that is no newer than the event, or else the oldest. Later
 * versions only append fields, so an older event may still have all that we read. */
const struct clr_event_type *clr_eventpipe_type(bool is_rundown, unsigned id, unsigned version);

/* The kinds that an EventPipe session gets with these keywords, at this level. Profiles have no say in it. */
clr_kind_set clr_eventpipe_kinds(uint64_t keywords, unsigned level);

static inline bool clr_profile_enables(enum profile profile, const struct clr_event_type *type)
{
    return type->profile != PROFILE_NONE && type->profile <= profile;
}

/* The keyword without which a process does not send it; 0 if there is none. */
static inline uint64_t clr_required_keyword(const struct clr_event_type *type)
{
    return type->needs_keyword ? type->keyword : 0;
}

/* The mask to start a process with: the profile's defining keywords, and those of all its events. */
uint64_t profile_keywords(enum profile profile);
