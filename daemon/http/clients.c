#include "http/clients.h"

#include "common/hash.h"

#include <netinet/in.h>
#include <poll.h>
#include <sys/socket.h>
#include <utlist.h>

void clients_hold_answer(struct clients *clients, struct prepared_answer *prepared)
{
    if (prepared && prepared->readers++ == 0)
        clients->held_bytes += prepared_answer_bytes(prepared);
}

void clients_release_answer(struct clients *clients, struct prepared_answer *prepared)
{
    if (prepared && --prepared->readers == 0)
        clients->held_bytes -= prepared_answer_bytes(prepared);
}

static void unlist(struct clients *clients, struct client *client)
{
    DL_DELETE(clients->list, client);
    clients->count--;
    clients_release_answer(clients, client->prepared);
}

static void evict(struct clients *clients, struct client *client)
{
    unlist(clients, client);
    client->is_evicted = true;
    shutdown(client->fd, SHUT_RDWR); /* the server notices, and closes it */
    ++*clients->evictions;
}

static void enlist(struct clients *clients, struct client *client)
{
    DL_APPEND(clients->list, client);
    clients->count++;
    clients_hold_answer(clients, client->prepared);

    struct client *slow, *next;
    DL_FOREACH_SAFE(clients->list, slow, next) {
        if (slow == client || clients->count <= clients->limit)
            break;
        if (!slow->is_waiting)
            evict(clients, slow);
    }
}

static size_t unread_bytes(const struct clients *clients, uint64_t address)
{
    size_t bytes = 0;
    const struct client *client;
    DL_FOREACH(clients->list, client)
        if (client->prepared && client->address == address)
            bytes += prepared_answer_bytes(client->prepared) / client->prepared->readers;
    return bytes;
}

bool clients_evict_reader(struct clients *clients)
{
    struct client *worst = NULL, *client;
    size_t most_bytes = 0;
    DL_FOREACH(clients->list, client) {
        if (!client->prepared || (worst && worst->address == client->address))
            continue;
        size_t bytes = unread_bytes(clients, client->address);
        if (bytes > most_bytes) {
            worst = client;
            most_bytes = bytes;
        }
    }
    if (worst)
        evict(clients, worst);
    return worst;
}

bool client_has_hung_up(const struct client *client)
{
    return poll(&(struct pollfd){ .fd = client->fd, .events = POLLRDHUP }, 1, 0) > 0;
}

static uint64_t address_of(int fd)
{
    union {
        struct sockaddr_in6 v6;
        struct sockaddr_in v4;
        struct sockaddr any;
    } peer = { 0 };
    getpeername(fd, &peer.any, &(socklen_t){ sizeof peer });
    if (peer.any.sa_family == AF_INET6)
        return XXH3_64bits_withSeed(&peer.v6.sin6_addr, sizeof peer.v6.sin6_addr, hash_seed);
    return peer.v4.sin_addr.s_addr;
}

void clients_add(struct clients *clients, struct client *client, int fd)
{
    client->fd = fd;
    client->address = address_of(fd);
    enlist(clients, client);
}

void clients_remove(struct clients *clients, struct client *client)
{
    if (!client->is_evicted)
        unlist(clients, client);
}

void clients_note_progress(struct clients *clients, struct client *client, struct prepared_answer *prepared)
{
    if (client->is_evicted)
        return;
    unlist(clients, client);
    client->prepared = prepared;
    enlist(clients, client);
}
