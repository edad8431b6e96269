/* Lets a later stage judge each process as its event time passes. The calls come on the worker's thread, at the same
 * event times whether the input is live, a backlog or a recording. */
#pragma once

#include <stdint.h>

struct process;

struct observer {
    void *context;

    /* The age from which a new assembly of this process may count as generated. */
    uint64_t (*warm_up_ns)(void *context, const struct process *process);

    /* All of its events before `end_ns` are counted, and as a rule none after. */
    void (*bucket_ended)(void *context, struct process *process, uint64_t end_ns);
    void (*process_ended)(void *context, struct process *process, uint64_t time_ns);

    /* Follows that, once no more will be learned of how it ended. It is known to have run until `alive_ns`. */
    void (*exit_settled)(void *context, const struct process *process, uint64_t alive_ns);
};
