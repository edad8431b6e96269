/* The files from which a process can run code, by address. They name the frames of precompiled and native code. The
 * caller owns the list, and any thread may call these. */
#pragma once

#include "common/base.h"

/* A zeroed struct is empty. */
struct mappings {
    struct mapping *items; /* owned; by address */
    size_t count;
    size_t compiled_bytes; /* of the memory that holds what the JIT has made; 0 if unknown */
};

/* Empty if the process has gone. */
struct mappings mappings_read(uint32_t host_pid);

/* The file's name without its folder, or NULL. */
const char *mappings_find(const struct mappings *mappings, uint64_t address);

void mappings_clear(struct mappings *mappings);
