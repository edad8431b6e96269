/* Posts JSON over HTTP from a libev loop, without ever blocking it. */
#pragma once

#include <curl/curl.h>
#include <ev.h>
#include <stdint.h>

struct courier;
struct delivery;

struct address {
    char *url;                  /* owned; may be a secret */
    struct curl_slist *headers; /* owned; may hold secrets */
    char *ca_file;              /* owned; NULL for the system's */
    uint64_t timeout_ns;
};

enum outcome { DELIVERED, WORTH_RETRYING, REFUSED };

/* `problem` names nothing of the address, and is NULL if delivered. The delivery is gone by then. */
typedef void delivery_done(void *context, enum outcome outcome, const char *problem);

struct courier *courier_new(struct ev_loop *loop);
void courier_free(struct courier *courier); /* cancel the deliveries first */

/* The address must stay until it is done or cancelled; the body is copied. */
struct delivery *courier_post(struct courier *courier, const struct address *address, const char *body,
                              delivery_done *done, void *context);
void courier_cancel(struct delivery *delivery); /* accepts NULL */

void address_clear(struct address *address);
