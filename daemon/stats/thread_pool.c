#include "stats/thread_pool.h"

#include "stats/figures.h"

enum { ADJUSTED_FOR_STARVATION = 6, ADJUSTED_FOR_BLOCKING = 8 };

/* The goal rises and falls with each worker that waits for a task. That delays nothing while there are idle workers to
 * take its place, so it counts only when the pool has to grow. */
static void adjusted(struct thread_pool *pool, const struct clr_event *event, uint64_t *row)
{
    uint32_t goal = event->pool.workers;
    bool must_grow = pool->workers && goal > pool->workers && goal > pool->goal;
    row[FIGURE_POOL_STARVED] += event->pool.reason == ADJUSTED_FOR_STARVATION;
    row[FIGURE_POOL_BLOCKED] += event->pool.reason == ADJUSTED_FOR_BLOCKING && must_grow;
    pool->goal = goal;
}

void thread_pool_apply(struct thread_pool *pool, const struct clr_event *event, uint64_t *row)
{
    if (event->kind == CLR_POOL_ADJUSTED) {
        adjusted(pool, event, row);
        return;
    }
    pool->workers = event->pool.workers;
    gauge_set(row, FIGURE_POOL_WORKERS, pool->workers);
    row[FIGURE_POOL_STARTED] += event->kind == CLR_POOL_WORKER_STARTED;
}
