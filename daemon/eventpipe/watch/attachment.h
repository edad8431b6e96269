/* One standing EventPipe session, and the handshakes that open it.
 *
 * The main thread owns an attachment and fills in the order. It lends it to a short-lived thread for
 * attachment_open(), and then to the reader's thread (source.h) until `has_ended` is set. */
#pragma once

#include "clr/watch_needs.h"
#include "common/buffer.h"
#include "discovery/local_process.h"
#include "eventpipe/diagnostics.h"

#include <stdatomic.h>

struct attachment_order {
    uint32_t host_pid;
    uint64_t start_ticks;
    struct watch_needs needs;
    bool is_supplement; /* LTTng records the process, so only what it cannot give is wanted */
    bool is_requested;  /* by a person, just now */

    /* As the statistics know the process already. The host is empty if they do not. */
    char host[256];
    uint64_t pid_ns;
};

struct attachment {
    struct attachment_order order;

    struct eventpipe_session session;
    struct watch_needs needs; /* those of the order that this runtime can meet */
    struct local_process process;
    struct runtime_description runtime;
    uint64_t opened_ns;
    int64_t clock_shift_ns; /* from the process's monotonic clock to ours */
    struct buffer modules;  /* the stream of a second session that has listed them; may be empty */

    atomic_bool is_unwanted; /* set by the main thread */
    atomic_bool has_ended;   /* set by the reader's, after its last use of the attachment */
    struct error problem;    /* why it has not opened, or has ended; empty if that was wanted */
};

/* Blocks, at worst for some seconds. The session is open afterwards, or there is a problem. */
void attachment_open(struct attachment *attachment);

/* Call it next, so that no module can load between the two unseen. Before .NET 9 it takes a whole rundown, and so does
 * nothing unless that is allowed. Blocks likewise. */
void attachment_list_modules(struct attachment *attachment, bool allows_full_rundown);

/* Stops the session if it is still open. Accepts NULL. */
void attachment_free(struct attachment *attachment);
