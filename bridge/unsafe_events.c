#include "unsafe_events.h"

#include <string.h>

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

bool is_unsafe_event(const char *name)
{
    for (size_t i = 0; i < sizeof unsafe_events / sizeof unsafe_events[0]; i++)
        if (strcmp(name, unsafe_events[i]) == 0)
            return true;
    return false;
}
