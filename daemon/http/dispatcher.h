/* Gets answers for requests: from the cache, or from the render thread, in a fair order and once for all who ask the
 * same. It keeps the answers that are being built, cached and sent within one budget. For the main thread. */
#pragma once

#include "http/backlog.h"
#include "http/cache.h"
#include "http/clients.h"
#include "http/counters.h"
#include "http/renderer.h"

/* A request for an answer. The caller's: set the first four, and zero the rest. It must live until it is delivered. */
struct order {
    struct request *request;
    struct client *client;
    bool wants_gzip;
    void (*deliver)(struct order *order, struct prepared_answer *prepared); /* the answer is borrowed */

    struct cache_key key;
    struct waiter waiter;
    bool has_queued; /* behind other work */
    bool is_in_hand; /* the answer that is being made is for it */
};

struct dispatcher;

/* All are borrowed. When `wake` is sent, call dispatcher_work(), let the server run, and call dispatcher_grant(). */
struct dispatcher *dispatcher_new(struct ev_loop *loop, ev_async *wake, struct clients *clients,
                                  const struct responder *responder, struct http_counters *counters);
void dispatcher_free(struct dispatcher *dispatcher); /* it must be idle */

/* Delivers at once or later. A request that cannot be served is delivered an answer that says why. */
void dispatcher_submit(struct dispatcher *dispatcher, struct order *order);

/* Delivers what is ready, begins the next answer, and evicts what stands in the way of its memory. */
void dispatcher_work(struct dispatcher *dispatcher);

/* Lets the render thread take that memory, which is free once the evicted connections are closed. */
void dispatcher_grant(struct dispatcher *dispatcher);

/* No answer that is cached or in hand is used for a later request. */
void dispatcher_forget_answers(struct dispatcher *dispatcher);

/* From now on it begins only what cannot be asked for again, such as the result of a capture. */
void dispatcher_wind_down(struct dispatcher *dispatcher);
bool dispatcher_is_idle(const struct dispatcher *dispatcher);
