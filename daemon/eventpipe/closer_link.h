/* The daemon's end of the connection to the closer (closer.h). There is one for the whole program, which starts the
 * closer when the first session needs it. Any thread may call these. */
#pragma once

#include "common/base.h"

#define CLOSER_COMMAND "closer"

/* Travels with two descriptors: the stream, and the socket's file. A second one for a stream replaces the first. */
struct closer_message {
    uint64_t session_id; /* 0 until the runtime has answered */
    uint32_t host_pid;
    uint32_t is_standing;
};

/* The closer holds the stream until either end shuts it down. Returns the closer's pid, or 0. It can block briefly. */
pid_t closer_hand_over(struct closer_message message, int stream, int socket_file, struct error *error);

/* Never blocks. */
bool closer_is_alive(pid_t closer);

/* Call once every session is closed. */
void closer_dismiss(void);
