#include "capture/heap/estimate.h"

#include "capture/heap/headroom.h"
#include "capture/heap/heap_limit.h"
#include "common/clock.h"
#include "eventpipe/diagnostics.h"

/* The cost goes by the number of objects, which is not known. These are for a heap of the smallest. */
#define PAUSE_PER_BYTE_NS 8
#define LEAST_PAUSE (50 * MILLISECOND)
#define EVENT_BYTES_PER_BYTE 2

#define LEAST_BUFFER (8 * MIB)
#define LEAST_BUFFER_DIVISOR 8 /* enough for objects of about 400 bytes */

bool heap_estimate(uint32_t pid, const struct settings *settings, struct heap_estimate *ret, struct error *error)
{
    AUTO_CLOSE int socket_file = diagnostics_find(pid, error);
    if (socket_file < 0)
        return false;
    struct heap_extent heap = heap_extent_of(pid);
    struct headroom room = headroom_of(pid);
    uint64_t headroom = room.bytes, limit = 0;
    bool knows_limit = heap_limit_await(pid, room.cgroup_limit, &limit);

    /* The runtime sends nothing until the walk has ended, so the buffer has to hold all of it. It takes only what it
     * needs of that. The other half of the room is left to the application. */
    uint64_t wanted = LEAST_BUFFER + EVENT_BYTES_PER_BYTE * heap.used_bytes;
    uint64_t least = LEAST_BUFFER + heap.used_bytes / LEAST_BUFFER_DIVISOR;
    *ret = (struct heap_estimate){ .heap_bytes = heap.used_bytes,
                                   .pause_ns = LEAST_PAUSE + PAUSE_PER_BYTE_NS * heap.used_bytes,
                                   .limit_bytes = limit,
                                   .headroom_bytes = headroom,
                                   .buffer_bytes = MIN(wanted, headroom / 2),
                                   .may_lose_events = wanted > headroom / 2 };

    if (heap.used_bytes > settings->heap_max_bytes)
        fail(&ret->refusal, "its heap takes up to %s, and max_size in [heap] allows %s",
             size_format((double)heap.used_bytes).text, size_format((double)settings->heap_max_bytes).text);
    else if (ret->buffer_bytes < least)
        fail(&ret->refusal,
             "its cgroup or the host has only %s of memory left, and the graph needs %s there, or it could be killed",
             size_format((double)headroom).text, size_format(2 * (double)least).text);
    else if (!knows_limit)
        fail(&ret->refusal, "the files that give its heap's limit could not be read in time");
    else if (heap_is_exhausted(heap, limit))
        fail(&ret->refusal, "its heap has reached its limit of %s, so the graph could make it run out of memory",
             size_format((double)limit).text);
    return true;
}

json_t *heap_estimate_json(uint32_t pid, const struct heap_estimate *estimate)
{
    /* clang-format off */
    return json_pack("{s:o, s:o, s:o, s:o, s:o, s:o, s:b, s:o}",
        "host_pid", json_count(pid),
        "heap_bytes", json_count(estimate->heap_bytes),
        "heap_limit_bytes", json_if(estimate->limit_bytes, json_count(estimate->limit_bytes)),
        "pause_seconds", json_seconds(estimate->pause_ns),
        "headroom_bytes", json_count(estimate->headroom_bytes),
        "buffer_bytes", json_count(estimate->buffer_bytes),
        "may_be_incomplete", estimate->may_lose_events,
        "refusal", json_text(estimate->refusal.text));
    /* clang-format on */
}
