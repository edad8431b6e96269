/* Many small objects that are freed together. A zeroed struct is empty.
 *
 * The arena owns all that it hands out, until arena_clear(). It has no lock, so one thread uses it at a time.
 */
#pragma once

#include <stddef.h>

struct arena {
    struct arena_block *blocks; /* owned */
};

void *arena_zalloc(struct arena *arena, size_t size) __attribute__((returns_nonnull));
char *arena_strndup(struct arena *arena, const char *text, size_t length);
void arena_clear(struct arena *arena);
