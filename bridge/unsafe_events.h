/*
 * The events that no session may have. .NET 8 to 10 measure an event's strings without a test for null, after testing
 * the site and before calling the probe. No filter can prevent that crash: only a site that stays off does.
 *
 * While the site of AssemblyLoadStart is on, each bind calls the program's own code, whatever the keywords. So only a
 * process whose variables ask for binds offers that event. Callers hold the registry lock.
 */
#pragma once

#include <stdbool.h>

/* Takes the "Provider:Event" name of an event or of its site. */
bool is_unsafe_event(const char *name);
