/* Tokens and other secrets, read from files and compared in ways that do not give them away.
 *
 * Nothing is kept here: the caller owns the secret. Any thread may call these.
 */
#pragma once

#include "common/base.h"

/* The one line of a file, without the blanks, line end or byte order mark that an editor adds, from UTF-8 or UTF-16.
 * NULL on failure; the error never holds the contents. The caller frees it. */
char *secret_read(const char *path, struct error *error);

/* Takes the same time wherever they differ. */
bool secret_equal(const char *secret, const char *offered);
