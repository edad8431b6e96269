#include "http/clients.h"

#include "common/base.h"

#include <sys/socket.h>
#include <utlist.h>

#define MAX_HELD_BYTES (64 * MIB)

static void unlist(struct clients *clients, struct client *client)
{
    DL_DELETE(clients->list, client);
    clients->count--;
    clients->held_bytes -= client->held_bytes;
}

static void enlist(struct clients *clients, struct client *client)
{
    DL_APPEND(clients->list, client);
    clients->count++;
    clients->held_bytes += client->held_bytes;

    struct client *slow, *next;
    DL_FOREACH_SAFE(clients->list, slow, next) {
        bool lacks_connections = clients->count > clients->limit;
        if (slow == client || (!lacks_connections && clients->held_bytes <= MAX_HELD_BYTES))
            break;
        if (slow->is_waiting || (!lacks_connections && !slow->held_bytes))
            continue;
        unlist(clients, slow);
        slow->is_evicted = true;
        shutdown(slow->fd, SHUT_RDWR); /* the server notices, and closes it */
        ++*clients->evictions;
    }
}

struct client *clients_add(struct clients *clients, int fd)
{
    struct client *client = must_zalloc(sizeof *client);
    client->fd = fd;
    enlist(clients, client);
    return client;
}

void clients_remove(struct clients *clients, struct client *client)
{
    if (!client->is_evicted)
        unlist(clients, client);
    free(client);
}

void clients_note_progress(struct clients *clients, struct client *client, size_t held_bytes)
{
    if (client->is_evicted)
        return;
    unlist(clients, client);
    client->held_bytes = held_bytes;
    enlist(clients, client);
}
