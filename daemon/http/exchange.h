/* One request from its headers to its answer, which may have to wait for a capture or for the render thread. The server
 * owns the exchanges and their context. Only the main thread uses them. */
#pragma once

#include "http/access.h"
#include "http/dispatcher.h"
#include "http/response.h"

#include <ev.h>

/* What all exchanges share. */
struct exchange_context {
    struct ev_loop *loop;
    struct responder responder;
    struct http_counters *counters;
    struct access access;
    struct clients clients;
    struct dispatcher *dispatcher; /* owned; NULL unless the server runs */
    ev_async has_work;             /* for that, and for a connection that is resumed */
};

/* A connection has one, and uses it for each of its requests. */
struct exchange {
    struct request request; /* first, so that it leads back here */
    struct exchange_context *shared;
    struct MHD_Connection *connection;
    struct client *client;
    struct order order;
    struct prepared_answer *prepared; /* owned */
    const char *shared_origin;        /* the request's Origin, if its pages may read the answer */
    bool has_body, is_dispatched;
};

/* Once the headers are in. A request that has a body is to be run at once, so that the body is never read. */
void exchange_begin(struct exchange *exchange, struct exchange_context *shared, struct MHD_Connection *connection,
                    struct client *client);
void exchange_end(struct exchange *exchange);

/* Queues the answer, or suspends the connection. Call it again when that is resumed. */
enum MHD_Result exchange_run(struct exchange *exchange, const char *method, const char *path);
