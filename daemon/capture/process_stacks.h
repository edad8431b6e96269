/* The call stacks of one local process, from the capture to the answer, whether the daemon knows the process or not. It
 * blocks, so it runs on a thread of the capturer's, or in a command. The caller owns the struct. */
#pragma once

#include "capture/symbols.h"

/* Zero it first, and clear it after a failure too. */
struct process_stacks {
    struct capture capture;
    unsigned runtime_major;
    bool has_asked_for_rundown;
    struct mappings mappings;
    const struct process_files *files; /* a reference, or NULL */
};

/* The identity needs only its host_pid. If it lacks the runtime's version, the process is asked. */
bool process_stacks_capture(struct process_stacks *stacks, const struct identity *identity, struct capture_order order,
                            int cancel_fd, struct error *error);

/* As stacks_json() makes it. The detail is NULL for a process that has no code map. */
json_t *process_stacks_json(struct process_stacks *stacks, const struct identity *identity, const struct detail *detail,
                            const char *framework_modules, int cancel_fd);

void process_stacks_clear(struct process_stacks *stacks);
