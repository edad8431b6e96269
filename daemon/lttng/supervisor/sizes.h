/* How large our session's buffers and relay files are. LTTng makes a buffer for each possible CPU and traced user, and
 * every traced process maps all of its user's, so a fixed size for each CPU would grow with the host. The functions are
 * pure, but for the first. Any thread may call them. */
#pragma once

#include "config/settings.h"

#define SHARED_MEMORY_FOLDER "/dev/shm"

struct host_room {
    uint64_t cpus;                /* possible ones, whether or not they are online */
    uint64_t online_cpus;         /* only their buffers get events, and so fill files */
    uint64_t shared_memory_bytes; /* still free */
};

struct session_sizes {
    uint64_t buffer_bytes; /* for each CPU and user */
    uint64_t sub_buffer_bytes;
    uint64_t file_bytes;
    uint64_t user_bytes; /* of shared memory, for all the buffers of one user */
};

struct host_room host_room_now(void);

/* What the settings leave open comes from a budget, with room for these users and some more. */
struct session_sizes session_sizes_choose(const struct settings *settings, struct host_room room, size_t user_count);

/* Those of a session whose buffers have this size. */
struct session_sizes session_sizes_with(const struct settings *settings, struct host_room room, uint64_t buffer_bytes);
