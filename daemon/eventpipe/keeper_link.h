/* The daemon's end of the connection to the keeper (keeper.h). There is one for the whole program, which starts the
 * keeper when the first session needs it. Any thread may call these. */
#pragma once

#include "common/base.h"

#define KEEPER_COMMAND "keeper"

/* Travels with two descriptors: the stream, and the socket's file. A second one for a stream replaces the first. */
struct keeper_message {
    uint64_t session_id; /* 0 until the runtime has answered */
    uint32_t host_pid;
    uint32_t is_standing;
};

/* The keeper holds the stream until either end shuts it down. Returns the keeper's pid, or 0. It can block briefly. */
pid_t keeper_hand_over(struct keeper_message message, int stream, int socket_file, struct error *error);

/* Never blocks. */
bool keeper_is_alive(pid_t keeper);

/* Call once every session is closed. */
void keeper_dismiss(void);
