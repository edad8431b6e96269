#include "config/profile.h"

#include "common/base.h"
#include "common/text.h"

/* Never add to these, or processes that are already running would lose their profile. A new keyword comes into a
 * profile with its event, in clr/event_table.c. */
#define LIGHT (KEYWORD_GC | KEYWORD_LOADER | KEYWORD_JIT | KEYWORD_TIERING)
#define STANDARD (LIGHT | KEYWORD_EXCEPTION)
#define DETAILED                                                                                                       \
    (STANDARD | KEYWORD_GC_HANDLE | KEYWORD_BINDER | KEYWORD_JIT_TRACING | KEYWORD_CONTENTION | KEYWORD_READY_TO_RUN | \
     KEYWORD_TYPE_LOAD)
#define LEVEL_VERBOSE 5

static const struct {
    const char *name;
    uint64_t keywords;
} profiles[PROFILE_COUNT] = { { "none", 0 }, { "light", LIGHT }, { "standard", STANDARD }, { "detailed", DETAILED } };

const char *profile_name(enum profile profile)
{
    return profiles[profile].name;
}

uint64_t profile_defining_keywords(enum profile profile)
{
    return profiles[profile].keywords;
}

bool profile_parse(const char *name, enum profile *ret)
{
    for (enum profile profile = PROFILE_LIGHT; profile < PROFILE_COUNT; profile++)
        if (strcasecmp(name, profiles[profile].name) == 0) {
            *ret = profile;
            return true;
        }
    return false;
}

enum profile profile_of_keywords(uint64_t keywords)
{
    enum profile profile = PROFILE_DETAILED;
    while (profiles[profile].keywords & ~keywords)
        profile--;
    return profile;
}

/* The value is a comma-separated list of PROVIDER[:KEYWORDS[:LEVEL]]. What is left out means everything. */
uint64_t keywords_from_variables(const char *enable_event_log, const char *lttng_config)
{
    if (strtoul(enable_event_log, NULL, 16) == 0)
        return 0;
    if (!*lttng_config)
        return UINT64_MAX;

    uint64_t keywords = 0;
    AUTO_FREE char *copy = must_strdup(lttng_config);
    for (char *list = copy, *entry; (entry = strsep(&list, ","));) {
        const char *provider = strsep(&entry, ":"), *mask = strsep(&entry, ":"), *level = strsep(&entry, ":");
        if (strcasecmp(provider, RUNTIME_PROVIDER) != 0 && !text_equal(provider, "*"))
            continue;
        keywords = mask && *mask ? strtoull(mask, NULL, 16) : UINT64_MAX;
        if (level && *level && strtoul(level, NULL, 10) < LEVEL_VERBOSE)
            keywords &= ~(KEYWORD_JIT | KEYWORD_JIT_TRACING);
    }
    return keywords;
}
