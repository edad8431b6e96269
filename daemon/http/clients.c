#include "http/clients.h"

#include <sys/socket.h>
#include <utlist.h>

#define MAX_HELD_BYTES (64 * MIB)

static void unlist(struct clients *clients, struct client *client)
{
    DL_DELETE(clients->list, client);
    clients->count--;
    if (client->page && --client->page->readers == 0)
        clients->held_bytes -= client->page->answer.size;
}

static void enlist(struct clients *clients, struct client *client)
{
    DL_APPEND(clients->list, client);
    clients->count++;
    if (client->page && client->page->readers++ == 0)
        clients->held_bytes += client->page->answer.size;

    struct client *slow, *next;
    DL_FOREACH_SAFE(clients->list, slow, next) {
        bool lacks_connections = clients->count > clients->limit;
        if (slow == client || (!lacks_connections && clients->held_bytes <= MAX_HELD_BYTES))
            break;
        bool would_free_memory = slow->page && slow->page != client->page;
        if (slow->is_waiting || (!lacks_connections && !would_free_memory))
            continue;
        unlist(clients, slow);
        slow->is_evicted = true;
        shutdown(slow->fd, SHUT_RDWR); /* the server notices, and closes it */
        ++*clients->evictions;
    }
}

void clients_add(struct clients *clients, struct client *client, int fd)
{
    client->fd = fd;
    enlist(clients, client);
}

void clients_remove(struct clients *clients, struct client *client)
{
    if (!client->is_evicted)
        unlist(clients, client);
}

void clients_note_progress(struct clients *clients, struct client *client, struct page *page)
{
    if (client->is_evicted)
        return;
    unlist(clients, client);
    client->page = page;
    enlist(clients, client);
}
