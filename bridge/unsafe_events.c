#include "unsafe_events.h"

#include <string.h>

#include "runtime_settings.h"

#define BIND_START "DotNETRuntime:AssemblyLoadStart"
#define KEYWORD_BINDER 0x4

/* Each comment tells when the runtime passes a null string. */
static const char *const unsafe_events[] = {
    /* The exception has no message. */
    "DotNETRuntime:ExceptionThrown_V1",
    /* The handler returns null. */
    "DotNETRuntime:AssemblyLoadContextResolvingHandlerInvoked",
    "DotNETRuntime:AppDomainAssemblyResolveHandlerInvoked",
    /* A bind fails after Assembly.LoadFrom has loaded another assembly. */
    "DotNETRuntime:AssemblyLoadFromResolveHandlerInvoked",
};

/* Read once, because a site must stay with its first owner even if the program changes its environment. */
static bool process_asked_for_binds(void)
{
    static bool is_known, asked;
    if (!is_known) {
        struct runtime_settings settings = runtime_settings_read();
        asked = runtime_settings_keywords(&settings) & KEYWORD_BINDER;
        is_known = true;
    }
    return asked;
}

bool is_unsafe_event(const char *name)
{
    if (strcmp(name, BIND_START) == 0)
        return !process_asked_for_binds();
    for (size_t i = 0; i < sizeof unsafe_events / sizeof unsafe_events[0]; i++)
        if (strcmp(name, unsafe_events[i]) == 0)
            return true;
    return false;
}
