#include "clr/event_types.h"

#include "common/text.h"

const struct clr_event_type *clr_event_type_named(const char *name)
{
    for (const struct clr_event_type *type = clr_event_types; type->name; type++)
        if (text_equal(type->name, name))
            return type;
    return NULL;
}

const struct clr_event_type *clr_event_type_with_id(unsigned id, unsigned version)
{
    for (const struct clr_event_type *type = clr_event_types; type->name; type++)
        if (type->id != 0 && !type->is_rundown && type->id == id && type->version == version)
            return type;
    return NULL;
}

const struct clr_event_type *clr_event_type_of_kind(enum clr_kind kind)
{
    for (const struct clr_event_type *type = clr_event_types; type->name; type++)
        if (type->is_read && type->kind == kind)
            return type;
    return NULL;
}

const struct clr_event_type *clr_eventpipe_type(bool is_rundown, unsigned id, unsigned version)
{
    const struct clr_event_type *best = NULL;
    for (const struct clr_event_type *type = clr_event_types; type->name; type++) {
        bool is_switch = type->kind == CLR_GC_SWITCH || type->kind == CLR_TICK_SWITCH;
        if (!id || type->id != id || type->is_rundown != is_rundown || !type->is_read || is_switch)
            continue;
        if (!best || type->version <= version) /* the rows of one id are in the order of their versions */
            best = type;
    }
    return best;
}

clr_kind_set clr_eventpipe_kinds(uint64_t keywords, unsigned level)
{
    clr_kind_set kinds = 0;
    for (const struct clr_event_type *type = clr_event_types; type->name; type++) {
        bool has_keyword = !type->keyword || keywords & type->keyword;
        if (type->id && type->is_read && has_keyword && (!type->is_verbose || level >= CLR_LEVEL_VERBOSE))
            kinds |= UINT64_C(1) << type->kind;
    }
    return kinds;
}

uint64_t profile_keywords(enum profile profile)
{
    uint64_t keywords = profile_defining_keywords(profile);
    for (const struct clr_event_type *type = clr_event_types; type->name; type++)
        if (clr_profile_enables(profile, type))
            keywords |= type->keyword;
    return keywords;
}
