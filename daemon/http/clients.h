/* Keeps slow and idle clients from starving the others. An idle timeout alone cannot: a client may send or read one
 * byte at a time. So when connections or memory run out, whoever has gone longest without finishing a request goes.
 * For the main thread. */
#pragma once

#include "http/prepared_answer.h"

struct client {
    int fd;
    uint64_t address;                 /* a hash of its IP address */
    struct prepared_answer *prepared; /* borrowed; what it is being sent, or NULL */
    bool is_waiting;                  /* for us, so the delay is not its fault */
    bool is_evicted;
    struct client *prev, *next;
};

/* Set the limit and the counter, and zero the rest. */
struct clients {
    size_t limit;
    uint64_t *evictions;
    struct client *list; /* slowest first; without the evicted */
    size_t count;
    size_t held_bytes; /* in their answers, each counted once */
};

/* The client is the caller's, zeroed, and may not move. */
void clients_add(struct clients *clients, struct client *client, int fd);
void clients_remove(struct clients *clients, struct client *client);

/* It is being sent this answer, or with NULL has got it. */
void clients_note_progress(struct clients *clients, struct client *client, struct prepared_answer *prepared);

/* Counts an answer as being read by someone who is not a client, and ends that. */
void clients_hold_answer(struct clients *clients, struct prepared_answer *prepared);
void clients_release_answer(struct clients *clients, struct prepared_answer *prepared);

/* Closes the slowest reader of the address that leaves the most unread. False if nobody is being sent anything. */
bool clients_evict_reader(struct clients *clients);

/* Whether it has closed the connection, or only its own side of it. */
bool client_has_hung_up(const struct client *client);
