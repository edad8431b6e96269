/* What a browser gets: files that are built into the program. */
#pragma once

#include "api/query.h"

extern const struct route *const web_routes[]; /* ends with NULL */
