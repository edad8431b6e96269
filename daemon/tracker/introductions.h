/* Traced processes that are known from /proc, and that may be too idle to send an event. Each waits here until its
 * user's trace has come as far as the time of its introduction. By then any earlier event of it has arrived, so an
 * introduction changes nothing for a process that had something to say.
 *
 * A worker owns one set. Any thread may add to it, and only the worker calls the rest. */
#pragma once

#include "common/inbox.h"
#include "discovery/local_process.h"
#include "tracker/lifetime.h"

struct introductions {
    struct inbox new;
    struct introduction *waiting; /* owned; oldest first */
    size_t count, limit;
};

/* Beyond the limit the oldest is forgotten, since a user without a trace would leave them here for good. */
void introductions_init(struct introductions *introductions, size_t limit);
void introductions_clear(struct introductions *introductions);

void introductions_add(struct introductions *introductions, const struct local_process *process, uint64_t time_ns);

/* Lists those whose time has come in that trace of LTTng. It may drop other processes from the table. */
void introductions_admit(struct introductions *introductions, struct table *table, struct lifetime *lifetime,
                         const struct trace *trace);
