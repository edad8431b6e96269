/* The client side of a runtime's diagnostics socket: finds it, and starts and stops EventPipe sessions over it. It
 * keeps no state, and the caller closes each descriptor that it gets. Any thread may call it that can bear to block for
 * a few seconds. */
#pragma once

#include "common/base.h"

#define STACKS_DROP_IN "the drop-in stacks.conf"

/* A descriptor for the socket's file, not for a connection; -1 with the reason and its remedy. */
int diagnostics_find(uint32_t host_pid, struct error *error);

struct eventpipe_request {
    uint64_t keywords; /* of the runtime's provider */
    bool takes_samples, wants_rundown, wants_il_maps;
};

/* Returns the connection on which the stream follows, or -1. */
int eventpipe_start(int socket_file, uint32_t host_pid, const struct eventpipe_request *request, uint64_t *ret_session,
                    struct error *error);

/* Only asks: the stream must be read on until its end. Returns the second connection, to close after that, or -1. */
int eventpipe_stop(int socket_file, uint32_t host_pid, uint64_t session, struct error *error);
