#include "eventpipe/order.h"

#include "common/base.h"

#include <stdalign.h>
#include <string.h>

static size_t room_for(const struct held_event *event)
{
    return roundup(sizeof *event + event->size, alignof(struct held_event));
}

static struct held_event *event_at(const struct order *order, size_t offset)
{
    return (void *)(order->events.block + order->events.start + offset);
}

/* Of two events at one time, the one that arrived first stays first. */
static bool is_before(const struct run *a, const struct run *b)
{
    return a->time_ns != b->time_ns ? a->time_ns < b->time_ns : a->start < b->start;
}

static void close_run(struct order *order)
{
    if (order->open.start == order->open.end)
        return;
    if (order->run_count == order->run_capacity) {
        order->run_capacity = MAX(2 * order->run_capacity, 8);
        order->runs = must(reallocarray(order->runs, order->run_capacity, sizeof *order->runs));
    }
    size_t at = order->run_count++;
    for (; at && is_before(&order->open, &order->runs[(at - 1) / 2]); at = (at - 1) / 2)
        order->runs[at] = order->runs[(at - 1) / 2];
    order->runs[at] = order->open;
    order->open.start = order->open.end;
}

static void replace_oldest(struct order *order, struct run run)
{
    size_t at = 0;
    for (size_t child; (child = 2 * at + 1) < order->run_count; at = child) {
        child += child + 1 < order->run_count && is_before(&order->runs[child + 1], &order->runs[child]);
        if (!is_before(&order->runs[child], &run))
            break;
        order->runs[at] = order->runs[child];
    }
    order->runs[at] = run;
}

void order_add(struct order *order, const struct held_event *event, const void *payload)
{
    if (event->time_ns < order->last_added_ns)
        close_run(order);
    if (order->open.start == order->open.end) {
        if (!order->run_count)
            buffer_consume(&order->events, order->events.size);
        order->open = (struct run){ event->time_ns, order->events.size, order->events.size };
    }
    struct held_event *copy = (void *)buffer_room(&order->events, room_for(event));
    *copy = *event;
    memcpy(copy->payload, payload, event->size);
    order->open.end = order->events.size += room_for(event);
    order->last_added_ns = event->time_ns;
}

const struct held_event *order_take(struct order *order, uint64_t until_ns)
{
    if (order->open.time_ns <= until_ns)
        close_run(order);
    if (!order->run_count || order->runs[0].time_ns > until_ns)
        return NULL;
    struct run run = order->runs[0];
    const struct held_event *event = event_at(order, run.start);
    run.start += room_for(event);
    if (run.start < run.end)
        run.time_ns = event_at(order, run.start)->time_ns;
    else
        run = order->runs[--order->run_count];
    replace_oldest(order, run);
    return event;
}

size_t order_compact(struct order *order)
{
    close_run(order);
    size_t unused = order->events.size;
    for (size_t i = 0; i < order->run_count; i++)
        unused = MIN(unused, order->runs[i].start);
    for (size_t i = 0; i < order->run_count; i++) {
        order->runs[i].start -= unused;
        order->runs[i].end -= unused;
    }
    buffer_consume(&order->events, unused);
    return order->events.size;
}

void order_clear(struct order *order)
{
    buffer_clear(&order->events);
    free(order->runs);
    *order = (struct order){ 0 };
}
