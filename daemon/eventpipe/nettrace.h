/* Reads EventPipe's stream, nettrace version 4, as it arrives. The traced process writes it, so none of it is trusted.
 * The caller owns the reader, and feeds it from one thread, on which the events are then handed over.
 *
 *     stream  "Nettrace", u32 20, "!FastSerialization.1", objects, byte 1
 *     object  bytes 5 5 1, u32 version, u32 least reader version, u32 n, n bytes of name, byte 6, body, byte 6
 *     body    48 bytes for "Trace"; else u32 size, padding to a multiple of 4, and a block of that size
 */
#pragma once

#include "common/base.h"
#include "common/buffer.h"
#include "common/cursor.h"
#include "common/id_map.h"

#define RUNTIME_RUNDOWN_PROVIDER "Microsoft-Windows-DotNETRuntimeRundown"
#define SAMPLE_PROVIDER "Microsoft-DotNETCore-SampleProfiler"

enum nettrace_provider { PROVIDER_OTHER, PROVIDER_RUNTIME, PROVIDER_RUNDOWN, PROVIDER_SAMPLES };

/* Valid during the call that it is passed to. */
struct nettrace_event {
    enum nettrace_provider provider;
    uint32_t id;
    uint64_t thread;
    struct cursor stack; /* 64-bit addresses, the innermost first */
    struct cursor payload;
    uint32_t version;
    uint64_t time_ns; /* on the stream's clock */
};

/* Set the first two and zero the rest. */
struct nettrace {
    void (*on_event)(void *context, const struct nettrace_event *event);
    void *context;

    bool has_ended;
    uint64_t events_lost;

    struct buffer unread;
    uint64_t offset; /* of that in the stream */
    struct id_map classes, stacks, sequences;
    struct buffer addresses;
};

/* False if the stream is malformed or past a limit. */
bool nettrace_feed(struct nettrace *reader, const void *data, size_t size, struct error *error);
void nettrace_clear(struct nettrace *reader);
