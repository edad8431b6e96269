#include "stats/thread_pool.h"

#include "stats/figures.h"

#define SHARE_SHORT_OF_CPU 0.25 /* of the workers */

enum { ADJUSTED_FOR_STARVATION = 6, ADJUSTED_FOR_BLOCKING = 8 };

static void adjusted(struct thread_pool *pool, const struct clr_event *event, uint64_t *row)
{
    bool is_starved = event->pool.reason == ADJUSTED_FOR_STARVATION;
    row[FIGURE_POOL_STARVED] += is_starved;
    row[FIGURE_POOL_GROWTH] += is_starved;
    if (event->pool.workers > MAX(pool->goal, pool->workers)) {
        pool->raised_goal = is_starved ? 0 : event->pool.workers;
        pool->is_raised_for_blocking = event->pool.reason == ADJUSTED_FOR_BLOCKING;
    }
    pool->goal = event->pool.workers;
}

/* The goal rises with each worker that waits for a task, and in the pool's trials, even while there is nothing else to
 * do. Work has waited for a rise only if the pool then starts every worker that it may. On an overloaded host the
 * trials also succeed with no worker held up, since more threads win a larger share of the CPUs. */
static void started(struct thread_pool *pool, double threads_waiting_for_cpu, uint64_t *row)
{
    row[FIGURE_POOL_STARTED]++;
    if (!pool->raised_goal || pool->workers < pool->raised_goal)
        return;
    row[FIGURE_POOL_BLOCKED] += pool->is_raised_for_blocking;
    row[FIGURE_POOL_GROWTH] +=
        pool->is_raised_for_blocking || threads_waiting_for_cpu < SHARE_SHORT_OF_CPU * pool->workers;
    pool->raised_goal = 0;
}

void thread_pool_apply(struct thread_pool *pool, const struct clr_event *event, double threads_waiting_for_cpu,
                       uint64_t *row)
{
    if (event->kind == CLR_POOL_ADJUSTED) {
        adjusted(pool, event, row);
        return;
    }
    pool->workers = event->pool.workers;
    gauge_set(row, FIGURE_POOL_WORKERS, pool->workers);
    if (event->kind == CLR_POOL_WORKER_STARTED)
        started(pool, threads_waiting_for_cpu, row);
}
