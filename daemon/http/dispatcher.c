#include "http/dispatcher.h"

#include <utlist.h>

#define MEMORY_BUDGET (64 * MIB)
#define UNCLAIMED_BYTES (8 * MIB) /* for what a handler takes without asking, and what the heap keeps of it */
#define STOPPING "clrwatch is stopping"

struct dispatcher {
    struct ev_loop *loop;
    ev_async *wake;
    struct clients *clients;
    const struct responder *responder;
    struct http_counters *counters;
    struct renderer *renderer;
    struct cache cache;
    struct backlog backlog;
    size_t room_bytes; /* that have been made for the render thread */
    bool is_winding_down;

    struct turn {
        bool is_running;
        bool is_outdated; /* by a reload */
        struct lane lane;
        struct cache_key key;
        size_t held_bytes; /* of a cached answer that is only being compressed, and else 0 */
    } turn;
};

struct dispatcher *dispatcher_new(struct ev_loop *loop, ev_async *wake, struct clients *clients,
                                  const struct responder *responder, struct http_counters *counters)
{
    struct dispatcher *dispatcher = must_zalloc(sizeof *dispatcher);
    dispatcher->loop = loop;
    dispatcher->wake = wake;
    dispatcher->clients = clients;
    dispatcher->responder = responder;
    dispatcher->counters = counters;
    dispatcher->renderer = renderer_new(loop, wake, responder);
    return dispatcher;
}

void dispatcher_free(struct dispatcher *dispatcher)
{
    renderer_free(dispatcher->renderer);
    cache_clear(&dispatcher->cache);
    free(dispatcher);
}

static void deliver(struct dispatcher *dispatcher, struct order *order, struct prepared_answer *prepared)
{
    backlog_remove(&dispatcher->backlog, &order->waiter);
    order->deliver(order, prepared);
}

static void refuse(struct dispatcher *dispatcher, struct order *order, unsigned status, const char *why)
{
    request_refuse(order->request, status, "%s", why);
    AUTO_UNREF struct prepared_answer *prepared = prepared_answer_new(&order->request->answer);
    deliver(dispatcher, order, prepared);
}

/* A new reference, or NULL. */
static struct prepared_answer *find_ready_answer(struct dispatcher *dispatcher, const struct order *order)
{
    AUTO_UNREF struct prepared_answer *prepared = cache_find(&dispatcher->cache, order->key);
    return prepared && !(order->wants_gzip && prepared_answer_lacks_gzip(prepared)) ? shared_ref(prepared) : NULL;
}

void dispatcher_submit(struct dispatcher *dispatcher, struct order *order)
{
    order->key = dispatcher->responder->cache_key(order->request);
    AUTO_UNREF struct prepared_answer *prepared = find_ready_answer(dispatcher, order);
    if (prepared) {
        order->deliver(order, prepared);
        return;
    }
    order->has_queued = !dispatcher_is_idle(dispatcher);
    order->waiter = (struct waiter){ .lane = { order->client->address, order->request->resource.id }, .owner = order };
    backlog_add(&dispatcher->backlog, &order->waiter);
    ev_async_send(dispatcher->loop, dispatcher->wake);

    /* A connection that waits cannot be evicted, so some must be left for those that have yet to ask. */
    size_t connections = dispatcher->clients->limit;
    if (dispatcher->is_winding_down && !order->request->resource.is_post) {
        refuse(dispatcher, order, MHD_HTTP_SERVICE_UNAVAILABLE, STOPPING);
    } else if (dispatcher->backlog.count > connections - connections / 8) {
        dispatcher->counters->detail_requests_refused++;
        refuse(dispatcher, backlog_most_excessive(&dispatcher->backlog)->owner, MHD_HTTP_TOO_MANY_REQUESTS,
               "too many requests are waiting; try again");
    }
}

static void end_turn(struct dispatcher *dispatcher, struct prepared_answer *prepared)
{
    struct turn turn = dispatcher->turn;
    dispatcher->turn = (struct turn){ 0 };
    if (turn.held_bytes) {
        /* It has grown while it was held. */
        dispatcher->clients->held_bytes += prepared_answer_bytes(prepared) - turn.held_bytes;
        clients_release_answer(dispatcher->clients, prepared);
    } else if (prepared->answer.status == MHD_HTTP_OK && turn.key.is_kept) {
        dispatcher->counters->http_renders++;
        if (!turn.is_outdated)
            cache_store(&dispatcher->cache, turn.key, prepared);
    }

    struct waiter *waiter, *next;
    DL_FOREACH_SAFE(dispatcher->backlog.list, waiter, next) {
        struct order *order = waiter->owner;
        AUTO_UNREF struct prepared_answer *ready =
            order->is_in_hand ? shared_ref(prepared) : find_ready_answer(dispatcher, order);
        if (ready)
            deliver(dispatcher, order, ready);
    }
    backlog_end_turn(&dispatcher->backlog, turn.lane);
}

/* The answer is made from the present state, so it serves all who have asked for it until now. */
static void begin_turn(struct dispatcher *dispatcher, struct order *first)
{
    struct cache_key key = dispatcher->responder->cache_key(first->request);
    bool is_shared = !first->request->resource.is_post, wants_gzip = false;
    struct waiter *waiter;
    DL_FOREACH(dispatcher->backlog.list, waiter) {
        struct order *order = waiter->owner;
        order->is_in_hand = order == first || (is_shared && order->key.url == key.url);
        wants_gzip |= order->is_in_hand && order->wants_gzip;
    }
    AUTO_UNREF struct prepared_answer *cached = cache_find(&dispatcher->cache, key);
    dispatcher->turn = (struct turn){ .is_running = true, .lane = first->waiter.lane, .key = key };
    if (cached && prepared_answer_lacks_gzip(cached)) {
        dispatcher->turn.held_bytes = prepared_answer_bytes(cached);
        clients_hold_answer(dispatcher->clients, cached);
        renderer_compress(dispatcher->renderer, cached);
    } else {
        cache_drop_older(&dispatcher->cache, key); /* first, so that the old and the new are not both in memory */
        renderer_render(dispatcher->renderer, first->request, wants_gzip);
    }
}

/* A client such as netcat closes its side as soon as it has asked, and looks just like one that has gone. It is served
 * as long as that keeps nobody waiting. */
static void begin_next_turn(struct dispatcher *dispatcher)
{
    while (!dispatcher->turn.is_running && dispatcher->backlog.list) {
        struct order *order = dispatcher->backlog.list->owner;
        if (order->has_queued && client_has_hung_up(order->client)) {
            dispatcher->counters->http_requests_abandoned++;
            refuse(dispatcher, order, MHD_HTTP_SERVICE_UNAVAILABLE,
                   "the connection was closed while the request waited; keep it open until the answer has come");
        } else {
            begin_turn(dispatcher, order);
        }
    }
}

/* Answers that nobody is reading go first. */
static void make_room(struct dispatcher *dispatcher)
{
    struct cache *cache = &dispatcher->cache;
    dispatcher->room_bytes = renderer_wanted_bytes(dispatcher->renderer);
    size_t limit = minus_or_zero(MEMORY_BUDGET - UNCLAIMED_BYTES, dispatcher->room_bytes);
    while (dispatcher->clients->held_bytes + cache_idle_bytes(cache) > limit)
        if (!cache_evict_idle(cache) && !clients_evict_reader(dispatcher->clients))
            return;
}

void dispatcher_work(struct dispatcher *dispatcher)
{
    AUTO_UNREF struct prepared_answer *prepared = renderer_take(dispatcher->renderer);
    if (prepared)
        end_turn(dispatcher, prepared);
    begin_next_turn(dispatcher);
    make_room(dispatcher);
}

void dispatcher_grant(struct dispatcher *dispatcher)
{
    renderer_grant(dispatcher->renderer, dispatcher->room_bytes);
}

void dispatcher_forget_answers(struct dispatcher *dispatcher)
{
    cache_clear(&dispatcher->cache);
    dispatcher->turn.is_outdated = true;
}

void dispatcher_wind_down(struct dispatcher *dispatcher)
{
    dispatcher->is_winding_down = true;
    struct waiter *waiter, *next;
    DL_FOREACH_SAFE(dispatcher->backlog.list, waiter, next) {
        struct order *order = waiter->owner;
        if (!order->request->resource.is_post)
            refuse(dispatcher, order, MHD_HTTP_SERVICE_UNAVAILABLE, STOPPING);
    }
}

bool dispatcher_is_idle(const struct dispatcher *dispatcher)
{
    return !dispatcher->turn.is_running && !dispatcher->backlog.list;
}
