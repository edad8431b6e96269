#include "config/profile.h"

#include "common/base.h"
#include "common/text.h"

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

#define CLR(name, profile)                                                                                             \
    {                                                                                                                  \
        "DotNETRuntime:" name, PROFILE_##profile, NULL                                                                 \
    }

const struct tracepoint tracepoints[] = {
    { "clrwatch:process_start", PROFILE_LIGHT, NULL },
    CLR("RuntimeInformationStart", LIGHT),
    CLR("AppDomainUnload_V1", LIGHT),
    CLR("MethodJittingStarted_V1", LIGHT),
    CLR("MethodLoadVerbose_V1", LIGHT),
    CLR("MethodLoadVerbose_V2", LIGHT),
    CLR("MethodUnloadVerbose_V1", LIGHT),
    CLR("AssemblyLoad_V1", LIGHT),
    CLR("AssemblyUnload_V1", LIGHT),
    CLR("ModuleLoad_V2", LIGHT),
    CLR("ModuleUnload_V2", LIGHT),
    CLR("GCStart", LIGHT), /* never fires, but the GC reports nothing unless it is enabled */
    CLR("GCStart_V2", LIGHT),
    CLR("GCEnd_V1", LIGHT),
    CLR("GCSuspendEEBegin_V1", LIGHT),
    CLR("GCSuspendEEEnd_V1", LIGHT),
    CLR("GCRestartEEEnd_V1", LIGHT),
    CLR("GCHeapStats_V1", LIGHT),
    CLR("GCHeapStats_V2", LIGHT),

    { "DotNETRuntime:GCJoin_V2", PROFILE_STANDARD,
      "Heap < 0" },                                    /* switches ticks on; the filter drops its own events */
    { "clrwatch:verbose_gc", PROFILE_STANDARD, NULL }, /* says when the bridge holds that switch off */
    CLR("GCAllocationTick_V3", STANDARD),
    CLR("GCAllocationTick_V4", STANDARD),
    CLR("GCMarkWithType", STANDARD),
    CLR("ExceptionCatchStart", STANDARD), /* ExceptionThrown_V1 crashes a process whose exception has no message */

    CLR("AssemblyLoadStart", DETAILED),
    CLR("AssemblyLoadStop", DETAILED),
    CLR("TypeLoadStart", DETAILED),
    CLR("TypeLoadStop", DETAILED),
    CLR("R2RGetEntryPointStart", DETAILED),
    CLR("R2RGetEntryPoint", DETAILED),
    CLR("MethodJitInliningSucceeded", DETAILED),
    CLR("MethodJitInliningFailed", DETAILED),
    CLR("MethodJitInliningFailedAnsi", DETAILED),
    CLR("MethodJitTailCallSucceeded", DETAILED),
    CLR("MethodJitTailCallFailed", DETAILED),
    CLR("MethodJitTailCallFailedAnsi", DETAILED),
    CLR("SetGCHandle", DETAILED),
    CLR("DestroyGCHandle", DETAILED),
    CLR("PinObjectAtGCTime", DETAILED),
    CLR("ContentionStart_V1", DETAILED),
    CLR("ContentionStart_V2", DETAILED),
    CLR("ContentionStop_V1", DETAILED),
    { 0 },
};

const char *profile_name(enum profile profile)
{
    return profiles[profile].name;
}

uint64_t profile_keywords(enum profile profile)
{
    return profiles[profile].keywords;
}

bool profile_parse(const char *name, enum profile *ret)
{
    for (*ret = PROFILE_LIGHT; *ret < PROFILE_COUNT; ++*ret)
        if (strcasecmp(name, profiles[*ret].name) == 0)
            return true;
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
