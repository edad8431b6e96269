#include "tracker/loss.h"

#include "common/text.h"

void loss_charge(const struct tracked *tracked, const struct loss_record *loss)
{
    struct process *process = tracked->process;
    process_forget_starts(process);
    if (loss->head.time_ns <= tracked->counted_until_ns) { /* counted before the restart, or missing only now */
        process_note_missing_detail(process, loss->head.time_ns);
        return;
    }
    /* A loss with no known end, as at a file that is cut off, is put where it starts. */
    uint64_t time_ns = loss->head.time_ns == UINT64_MAX ? loss->since_ns : loss->head.time_ns;
    if (process->exit_ns)
        time_ns = MIN(time_ns, process->exit_ns);
    time_ns = MAX(time_ns, process->identity.first_seen_ns);
    process_count(process, time_ns, FIGURE_EVENTS_DISCARDED, loss->events_discarded);
    process_count(process, time_ns, FIGURE_PACKETS_LOST, loss->packets_lost);
    if (loss->gaps)
        process_note_gap(process, loss->since_ns, loss->head.time_ns);
}

void loss_charge_all(const struct table *table, const struct trace *trace, const struct loss_record *loss)
{
    for (const struct tracked *tracked = table_watched_by(table, trace); tracked; tracked = tracked->next)
        if (tracked->process->identity.first_seen_ns <= loss->head.time_ns)
            loss_charge(tracked, loss);
    for (const struct tracked *tracked = table_exited(table, trace->host); tracked; tracked = tracked->next)
        if (tracked->process->exit_ns >= loss->since_ns && text_equal(tracked->trace_uuid, trace->uuid))
            loss_charge(tracked, loss);
}

void loss_charge_new_process(const struct tracked *tracked)
{
    if (tracked->trace && tracked->trace->open_loss.head.time_ns)
        loss_charge(tracked, &tracked->trace->open_loss);
}
