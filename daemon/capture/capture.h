/* Records the stacks of a local process over EventPipe, from the session's start to its end. It blocks, so it runs on
 * a thread of the capturer's, or in a command. The caller owns the capture. */
#pragma once

#include "capture/samples.h"

enum rundown_wish { RUNDOWN_NEVER, RUNDOWN_IF_BRIEF, RUNDOWN_ALWAYS };

struct capture_order {
    enum stack_kind kind;
    enum compilations compilations;
    uint64_t duration_ns, max_bytes;
    enum rundown_wish rundown; /* capture_run() takes one only if it is RUNDOWN_ALWAYS */
    bool is_unrequested;       /* no person has asked for it, so it must take no risk */
    bool wants_il_maps;        /* in the rundown; runtimes before .NET 9 send them unasked */
};

struct capture {
    struct samples samples;
    uint64_t started_ns, ended_ns; /* on the monotonic clock, like event time */
    uint64_t events_lost;
    const char *cut_short; /* why, as a sentence; NULL if it ran its time and ended well */
    const char *caveat;    /* what else the weights lack, as a sentence, or NULL */
};

/* It ends early once `cancel_fd` is readable. Clear the capture after a failure too. */
bool capture_run(struct capture *capture, uint32_t host_pid, const struct capture_order *order, int cancel_fd,
                 struct error *error);
void capture_clear(struct capture *capture);
