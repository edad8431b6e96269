/* What to do about a cause of compiling. Many libraries compile expressions, and their methods all look alike, but the
 * cure differs for each. So the advice is sharpened by the library that a stack shows, or else by those that the
 * process has loaded. The functions keep no state, and any thread may call them. */
#pragma once

#include "clr/cause.h"
#include "stats/modules.h"

/* The library is named as in capture/libraries.c. NULL if there is nothing sharper to say than cause_advice(). */
const char *advice_for_library(enum cause cause, const char *library);

/* The cause's advice, and that for the loaded libraries which could be behind it. The caller frees it. */
char *advice_by_modules(enum cause cause, const struct modules *modules);
