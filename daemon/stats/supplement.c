#include "stats/process.h"

#include <utlist.h>

#define MAX_WAITING 64

struct waiting_row {
    uint64_t second_ns;
    struct figures figures;
    struct waiting_row *prev, *next;
};

/* A row that cannot wait for its turn is left out of the last minute's seconds. Rules read the buckets. */
static void release_oldest(struct process *process, bool is_due)
{
    struct history *history = &process->tally.history;
    struct waiting_row *row = process->supplement.rows;
    if (is_due)
        series_add(&history->seconds, row->second_ns, row->figures.of);
    series_add(&history->buckets, row->second_ns, row->figures.of);
    DL_DELETE(process->supplement.rows, row);
    process->supplement.count--;
    free(row);
    process_touch(process);
}

static void add(struct process *process, uint64_t time_ns, const struct figures *figures)
{
    struct supplement *supplement = &process->supplement;
    uint64_t second_ns = time_ns - time_ns % SECOND;
    if (!supplement->rows || supplement->rows->prev->second_ns < second_ns) {
        struct waiting_row *row = must_zalloc(sizeof *row);
        row->second_ns = second_ns;
        DL_APPEND(supplement->rows, row);
        supplement->count++;
    }
    figures_add(supplement->rows->prev->figures.of, figures->of);
    figures_add(process->tally.history.totals.of, figures->of);
    process_touch(process);
    if (supplement->count > MAX_WAITING)
        release_oldest(process, false);
}

void supplement_apply(struct process *process, const struct clr_event *event)
{
    struct figures figures = { 0 };
    switch (event->kind) {
    case CLR_EXCEPTION:
        exceptions_note_type(process, event);
        return;
    case CLR_CATCH:
        exceptions_note_catcher(process, event);
        figures.of[FIGURE_EXCEPTIONS] = 1;
        break;
    case CLR_CONTENTION:
        figures.of[FIGURE_CONTENTIONS] = 1;
        figures.of[FIGURE_CONTENTION_TIME] = event->contention.duration_ns;
        break;
    case CLR_POOL_WORKER_STARTED:
    case CLR_POOL_WORKERS:
    case CLR_POOL_ADJUSTED:
        thread_pool_apply(&process->thread_pool, event, process->usage.threads_waiting_for_cpu, figures.of);
        break;
    default:
        return;
    }
    add(process, event->time_ns, &figures);
}

void supplement_note_loss(struct process *process, uint64_t time_ns, uint64_t events)
{
    add(process, time_ns, &(struct figures){ .of[FIGURE_WATCH_LOST] = events });
}

void supplement_advance(struct process *process, uint64_t now_ns)
{
    while (process->supplement.rows && process->supplement.rows->second_ns <= now_ns)
        release_oldest(process, true);
}

void supplement_clear(struct supplement *supplement)
{
    struct waiting_row *row, *next;
    DL_FOREACH_SAFE(supplement->rows, row, next)
        free(row);
    *supplement = (struct supplement){ 0 };
}
