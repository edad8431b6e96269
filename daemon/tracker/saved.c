#include "tracker/saved.h"

#include "common/shared.h"

struct saved_process *saved_process_new(void)
{
    struct saved_process *saved = must_zalloc(sizeof *saved);
    struct tally tally;
    tally_init(&tally);
    saved->summary.history = tally.history;
    return saved;
}

void saved_process_free(struct saved_process *saved)
{
    history_clear(&saved->summary.history);
    distributions_clear(&saved->summary.distributions);
    modules_clear(&saved->modules);
    shared_unref(saved->verdicts);
    free(saved);
}

void saved_stats_clear(struct saved_stats *saved)
{
    for (size_t i = 0; i < saved->process_count; i++)
        saved_process_free(saved->processes[i]);
    free(saved->processes);
    free(saved->traces);
    *saved = (struct saved_stats){ 0 };
}
