/* Posts JSON over HTTP from a libev loop, without ever blocking it. The client owns each delivery until it is done or
 * cancelled. Only the loop's thread calls it. */
#pragma once

#include "alerts/notify/address.h"

#include <ev.h>

struct http_client;
struct delivery;

enum delivery_outcome { DELIVERED, WORTH_RETRYING, REFUSED };

/* Its texts are safe to show. */
struct delivery_result {
    enum delivery_outcome outcome;
    uint64_t retry_after_ns; /* how long the receiver has asked to be left alone; 0 if it has not */
    char problem[512];       /* empty if delivered */
    char reason[256];        /* the start of a refusal's body */
};

/* The delivery is gone by then. */
typedef void delivery_done(void *context, const struct delivery_result *result);

struct http_client *http_client_new(struct ev_loop *loop);
void http_client_free(struct http_client *client); /* cancel the deliveries first */

/* Copies its arguments. `key` is sent as Idempotency-Key, and may be NULL. */
struct delivery *http_client_post(struct http_client *client, const struct address *address, const char *body,
                                  const char *key, delivery_done *done, void *context);
void http_client_cancel(struct delivery *delivery); /* accepts NULL */
