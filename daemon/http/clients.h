/* Keeps slow and idle clients from starving the others. An idle timeout alone cannot: a client may send or read one
 * byte at a time. So when connections or memory run out, whoever has gone longest without finishing a request goes. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

struct client {
    int fd;
    size_t held_bytes; /* of the answer that it is being sent */
    bool is_waiting;   /* for us, so the delay is not its fault */
    bool is_evicted;
    struct client *prev, *next;
};

/* Set the limit and the counter, and zero the rest. */
struct clients {
    size_t limit;
    uint64_t *evictions;
    struct client *list; /* slowest first; without the evicted */
    size_t count, held_bytes;
};

struct client *clients_add(struct clients *clients, int fd);
void clients_remove(struct clients *clients, struct client *client);

/* It is being sent an answer of this size, or with 0 has got it. */
void clients_note_progress(struct clients *clients, struct client *client, size_t held_bytes);
