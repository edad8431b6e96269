/* One EventPipe session with a local process, from its start to its end. It blocks, so it runs on a thread of the
 * capturer's. The caller owns the capture. */
#pragma once

#include "capture/samples.h"

struct capture_order {
    enum stack_kind kind;
    enum compilations compilations;
    uint64_t duration_ns, max_bytes;
    bool wants_rundown;
    bool wants_il_maps; /* in the rundown; runtimes before .NET 9 send them unasked */
};

struct capture {
    struct samples samples;
    uint64_t started_ns, ended_ns; /* on the monotonic clock, like event time */
    uint64_t events_lost;
    const char *cut_short; /* why, as a sentence; NULL if it ran its time and ended well */
};

/* It ends early once `cancel_fd` is readable. Clear the capture after a failure too. */
bool capture_run(struct capture *capture, uint32_t host_pid, const struct capture_order *order, int cancel_fd,
                 struct error *error);
void capture_clear(struct capture *capture);
