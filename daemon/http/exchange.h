/* One request from its headers to its answer, which may have to wait for a worker or for the handler. */
#pragma once

#include "common/inbox.h"
#include "http/access.h"
#include "http/clients.h"
#include "http/response.h"

#include <ev.h>

/* What all exchanges share. */
struct switchboard {
    struct ev_loop *loop;
    const struct api *api;
    struct access access;
    struct cache cache;
    struct clients clients;
    struct inbox answered; /* exchanges whose detail has come */
    ev_async has_work;     /* for those, and for a connection that is resumed */
    size_t asking;
};

struct exchange;

struct exchange *exchange_new(struct switchboard *board, struct MHD_Connection *connection);
void exchange_free(struct exchange *exchange); /* accepts NULL */

/* Queues the answer, or suspends the connection. Call it again when that is resumed. */
enum MHD_Result exchange_run(struct exchange *exchange, const char *method, const char *path);

void switchboard_take_answers(struct switchboard *board);
