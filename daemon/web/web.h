/* What a browser gets: files that are built into the program.
 *
 * The page is static, and gets its figures from the API like any other client. The routes and the files are constant,
 * so the threads that serve HTTP share them without a lock.
 */
#pragma once

#include "api/query.h"

extern const struct route *const web_routes[]; /* ends with NULL */
