/* What a heap graph would cost a local process, and whether it may be taken. It sends the process nothing. It keeps no
 * state; any thread that may block can call it. */
#pragma once

#include "common/json.h"
#include "config/settings.h"

struct heap_estimate {
    uint64_t heap_bytes, pause_ns; /* each at most */
    uint64_t limit_bytes;          /* of the heap; 0 if none is known */
    uint64_t headroom_bytes;
    uint64_t buffer_bytes; /* the most that the session may add to the process */
    bool may_lose_events;  /* as a heap of small objects would not fit that buffer */
    struct error refusal;  /* empty if it may be taken */
};

/* False if it is not a .NET process that clrwatch can reach. */
bool heap_estimate(uint32_t pid, const struct settings *settings, struct heap_estimate *ret, struct error *error);

json_t *heap_estimate_json(uint32_t pid, const struct heap_estimate *estimate);
