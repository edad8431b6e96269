/* A queue of pointers between threads, for what is rare. The lock covers a link or an unlink and nothing else.
 *
 * Any thread may put or take. An item passes from the thread that puts it to the one that takes it; the inbox never
 * reads or frees one, and wakes nobody.
 */
#pragma once

#include <pthread.h>
#include <stdbool.h>
#include <stddef.h>

struct inbox {
    pthread_mutex_t lock;
    struct inbox_node *nodes;
    size_t count;
};
#define INBOX_EMPTY ((struct inbox){ .lock = PTHREAD_MUTEX_INITIALIZER })

/* False if it already holds `limit`. */
bool inbox_put(struct inbox *inbox, const void *item, size_t limit);

/* The oldest, or NULL. */
void *inbox_take(struct inbox *inbox);
