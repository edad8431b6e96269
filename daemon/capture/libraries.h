/* The well-known libraries that generate code on an application's behalf, or that commonly stand between it and one
 * that does. The table is constant, so any thread may use it. */
#pragma once

#include <stdbool.h>

struct library {
    const char *name;       /* as the API shows it */
    const char *prefixes;   /* of its modules and of its namespaces, with spaces between */
    bool is_part_of_dotnet; /* packages build on these, so a package in the same stack says more */
};

/* By a module's file name, or by a method's full name where the module is unknown. NULL if it is of none. */
const struct library *library_of(const char *name);
