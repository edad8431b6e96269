#include "analysis/wait_findings.h"

#include <inttypes.h>

#define STEPS_SEARCHED 30
#define LEAST_STEPS 3 /* a burst at a start, or one long wait, fills fewer */
#define GROWTH_PER_SECOND 0.25
#define WAITING_THREADS 1

/* The recent buckets in which a figure rose faster than some rate. */
struct busy_steps {
    unsigned count;
    struct figures sum;
};

static struct busy_steps busy_steps_of(const struct detail *detail, enum figure figure, double per_second)
{
    struct busy_steps steps = { 0 };
    uint64_t end_ns = roundup(detail->view.end_ns, HISTORY_BUCKET);
    for (uint64_t i = MIN(STEPS_SEARCHED, end_ns / HISTORY_BUCKET); i > 0; i--) {
        uint64_t from_ns = end_ns - i * HISTORY_BUCKET;
        struct figures step = history_between(&detail->view.summary->history, from_ns, from_ns + HISTORY_BUCKET);
        if (figure_value(&step, figure) > per_second * to_seconds(HISTORY_BUCKET)) {
            steps.count++;
            figures_add(steps.sum.of, step.of);
        }
    }
    return steps;
}

static char *with_stacks_advice(const struct detail *detail, const char *evidence, const char *kind)
{
    const struct summary *summary = detail->view.summary;
    if (!summary->coverage.is_in_proc)
        return must_strdup(evidence);
    return must_format("%s While that lasts, `clrwatch stacks %u --kind %s` shows the methods that wait.", evidence,
                       summary->identity.host_pid, kind);
}

char *find_pool_starvation(const struct detail *detail)
{
    struct busy_steps steps = busy_steps_of(detail, FIGURE_POOL_GROWTH, GROWTH_PER_SECOND);
    if (steps.count < LEAST_STEPS)
        return NULL;
    const uint64_t *of = steps.sum.of;
    AUTO_FREE char *evidence = must_format("Within %.0f s of the last five minutes, work waited %" PRIu64
                                           " times for the thread pool to grow, to %" PRIu64 " workers.%s",
                                           to_seconds(steps.count * HISTORY_BUCKET), of[FIGURE_POOL_GROWTH],
                                           figure_amount(&steps.sum, FIGURE_POOL_WORKERS),
                                           2 * of[FIGURE_POOL_BLOCKED] > of[FIGURE_POOL_GROWTH]
                                               ? " They were blocked on tasks, as by Result or Wait."
                                               : "");
    return with_stacks_advice(detail, evidence, "wall");
}

char *find_lock_contention(const struct detail *detail)
{
    struct busy_steps steps = busy_steps_of(detail, FIGURE_CONTENTION_TIME, WAITING_THREADS);
    if (steps.count < LEAST_STEPS)
        return NULL;
    AUTO_FREE char *evidence = must_format("Within %.0f s of the last five minutes, threads waited %" PRIu64
                                           " times for locks, for %.0f s in all.",
                                           to_seconds(steps.count * HISTORY_BUCKET), steps.sum.of[FIGURE_CONTENTIONS],
                                           figure_value(&steps.sum, FIGURE_CONTENTION_TIME));
    return with_stacks_advice(detail, evidence, "contention");
}
