/*
 * One event, with a face for each ABI. A firing travels like this:
 *
 *   runtime's site -> runtime's probe -> our "filter" -> every session listed in `shadow`
 *                  ^ hooks            ^ live, filter  ^ deliver()
 *
 * The probe packs all field values for the filter, which records them and then rejects the event. The probe
 * therefore never reaches its own ring-buffer code, whose ABI is gone.
 */
#pragma once

#include <lttng/tracepoint-types.h>
#include <lttng/ust-events.h>

#include "abi0.h"

/* Bounds the stack used by a firing. .NET packs an event with more than nine values into one sequence. */
enum { EVENT_MAX_FIELDS = 32 };

/* How to copy one field from the probe's slots into the trace. */
struct field_plan {
    uint8_t kind;        /* enum abi0_kind */
    uint8_t item_size;   /* in bytes: the value, or one element */
    uint8_t length_size; /* in bytes: the length that precedes a sequence; 0 for other kinds */
    bool filter_only;
};

struct event;

/* Sees each firing after the sessions have, under the same rules as deliver(). */
typedef void event_observer(const struct event *event, const char *slots);

/* Never freed once registered: threads go on firing while the process exits. */
struct event {
    const struct abi0_event *source; /* borrowed from the runtime until its provider is unregistered */

    struct abi0_hook hooks[2];        /* the runtime's probe */
    struct abi0_hook cookie_hooks[2]; /* stands in for the tracer's array in a pinned site */
    struct abi0_live_event live;
    struct abi0_filter filter;

    struct lttng_ust_event_desc description;
    struct lttng_ust_tracepoint_class class;
    struct lttng_ust_tracepoint shadow; /* never fired; the tracer lists the event's listeners in it */

    event_observer *observer; /* may be NULL */

    size_t largest_alignment;
    uint32_t field_count;
    struct field_plan plan[EVENT_MAX_FIELDS];
};

/*
 * The tracer fills a site's hooks with the class's callback, which it compares but never calls. Ours is a cookie:
 * the event's address plus 1, which no list pointer can equal.
 */
static inline void (*event_cookie(const struct event *event))(void)
{
    return (void (*)(void))((uintptr_t)event + 1);
}

/* Returns NULL if the word is not a cookie. */
static inline struct event *event_from_cookie(uintptr_t word)
{
    return word & 1 ? (struct event *)(word - 1) : NULL;
}

/* In bytes. The installed tracer's rule counts, whatever alignment the runtime declares. */
static inline size_t trace_alignment(size_t item_size)
{
#ifdef LTTNG_UST_RING_BUFFER_NATURAL_ALIGN
    return item_size;
#else
    (void)item_size;
    return 1;
#endif
}
