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
        if (type->id != 0 && type->id == id && type->version == version)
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

uint64_t profile_keywords(enum profile profile)
{
    uint64_t keywords = profile_defining_keywords(profile);
    for (const struct clr_event_type *type = clr_event_types; type->name; type++)
        if (clr_profile_enables(profile, type))
            keywords |= type->keyword;
    return keywords;
}
