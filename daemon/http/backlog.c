#include "http/backlog.h"

#include <utlist.h>

/* A lane with no route stands for all those of its address. */
static bool is_in(const struct waiter *waiter, struct lane lane)
{
    return waiter->lane.address == lane.address && (!lane.route || waiter->lane.route == lane.route);
}

void backlog_add(struct backlog *backlog, struct waiter *waiter)
{
    const struct waiter *other;
    DL_FOREACH(backlog->list, other)
        waiter->ahead += is_in(other, waiter->lane);
    DL_APPEND(backlog->list, waiter);
    backlog->count++;
}

void backlog_remove(struct backlog *backlog, struct waiter *waiter)
{
    DL_DELETE(backlog->list, waiter);
    backlog->count--;
}

static void move_to_back(struct backlog *backlog, struct lane lane)
{
    struct waiter *moved = NULL, *waiter, *next;
    DL_FOREACH_SAFE(backlog->list, waiter, next) {
        if (!is_in(waiter, lane))
            continue;
        DL_DELETE(backlog->list, waiter);
        DL_APPEND(moved, waiter);
    }
    DL_CONCAT(backlog->list, moved);
}

void backlog_end_turn(struct backlog *backlog, struct lane lane)
{
    move_to_back(backlog, lane);
    move_to_back(backlog, (struct lane){ .address = lane.address });
}

struct waiter *backlog_most_excessive(const struct backlog *backlog)
{
    struct waiter *worst = backlog->list, *waiter;
    DL_FOREACH(backlog->list, waiter)
        if (waiter->ahead >= worst->ahead)
            worst = waiter;
    return worst;
}
