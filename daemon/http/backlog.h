/* The requests that wait for the render thread, in a fair order: addresses take turns, and so do the routes that one
 * address asks for. The second matters because local clients, and those behind a proxy, share an address.
 * For the main thread. */
#pragma once

#include "http/request.h"

/* Whose turn a request takes. */
struct lane {
    uint64_t address;
    const void *route; /* the id of a resource */
};

/* The caller's. Set the first two, and zero the rest. It may not move while it is listed. */
struct waiter {
    struct lane lane;
    void *owner;
    size_t ahead; /* in its lane, when it came */
    struct waiter *prev, *next;
};

/* A zeroed struct is empty. */
struct backlog {
    struct waiter *list; /* the first is next */
    size_t count;
};

void backlog_add(struct backlog *backlog, struct waiter *waiter);
void backlog_remove(struct backlog *backlog, struct waiter *waiter);

/* That lane has had its turn. */
void backlog_end_turn(struct backlog *backlog, struct lane lane);

/* Who is to go if too many wait: the last of the longest lane. */
struct waiter *backlog_most_excessive(const struct backlog *backlog);
