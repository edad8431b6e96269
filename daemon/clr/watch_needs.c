#include "clr/watch_needs.h"

#define LEVEL_INFORMATIONAL 4
#define MANY_PINS 2000                  /* they add about a millisecond to a pause */
#define LONG_TYPE_NAME_BYTES (2 * 8192) /* in UTF-16 */

static struct watch_needs needs_of(enum profile profile, unsigned level, uint64_t unwanted_keywords)
{
    struct watch_needs needs = { .level = level };
    for (const struct clr_event_type *type = clr_event_types; type->name; type++) {
        clr_kind_set kind = UINT64_C(1) << type->kind;
        if (!type->id || !type->is_read || !(kind & SUPPLEMENT_KINDS || clr_profile_enables(profile, type)))
            continue;
        if (type->keyword & unwanted_keywords)
            continue;
        needs.kinds |= kind;
        needs.keywords |= type->keyword;
    }
    return needs;
}

struct watch_needs watch_needs_alone(enum profile profile)
{
    return needs_of(profile, CLR_LEVEL_VERBOSE, 0);
}

bool watch_event_shows_costly_gc(const struct clr_event *event)
{
    return (event->kind == CLR_HEAP_STATS && event->heap.pinned_objects >= MANY_PINS) ||
           (event->kind == CLR_ALLOCATION_TICK && event->allocation.type.size > LONG_TYPE_NAME_BYTES);
}

struct watch_needs watch_needs_without_gc(enum profile profile)
{
    return needs_of(profile, CLR_LEVEL_VERBOSE, KEYWORD_GC);
}

struct watch_needs watch_needs_in_native_aot(struct watch_needs needs)
{
    needs.kinds &= watch_needs_alone(PROFILE_LIGHT).kinds & ~SUPPLEMENT_KINDS;
    needs.keywords &= KEYWORD_GC | KEYWORD_JIT | KEYWORD_LOADER;
    return needs;
}

/* The GC takes the keywords and the level of a session that starts or stops for all that is wanted of it, until its
 * next collection. So the session asks for as much of the GC as LTTng has, although it reads none of that. */
struct watch_needs watch_needs_beside_lttng(enum profile profile)
{
    bool has_ticks = clr_profile_enables(profile, clr_event_type_of_kind(CLR_ALLOCATION_TICK));
    struct watch_needs needs = needs_of(PROFILE_NONE, has_ticks ? CLR_LEVEL_VERBOSE : LEVEL_INFORMATIONAL, 0);
    needs.keywords |= KEYWORD_GC;
    return needs;
}
