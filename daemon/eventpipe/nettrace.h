/* Reads EventPipe's stream as it arrives: nettrace 4 and 5, which runtimes write, and 6. The traced process writes it,
 * so none of it is trusted. The caller owns the reader, and feeds it from one thread, on which the events are then
 * handed over. nettrace.c finds the blocks, and nettrace_blocks.c reads what is in them. */
#pragma once

#include "common/base.h"
#include "common/buffer.h"
#include "common/cursor.h"
#include "common/id_map.h"

#define NETTRACE_MAGIC "Nettrace"
#define RUNTIME_RUNDOWN_PROVIDER "Microsoft-Windows-DotNETRuntimeRundown"
#define SAMPLE_PROVIDER "Microsoft-DotNETCore-SampleProfiler"
#define EVENTPIPE_PROVIDER "Microsoft-DotNETCore-EventPipe"

enum nettrace_provider { PROVIDER_OTHER, PROVIDER_RUNTIME, PROVIDER_RUNDOWN, PROVIDER_SAMPLES, PROVIDER_EVENTPIPE };

/* Valid during the call that it is passed to. */
struct nettrace_event {
    enum nettrace_provider provider;
    uint32_t id;
    uint64_t thread;
    struct cursor stack; /* 64-bit addresses, the innermost first */
    struct cursor payload;
    uint32_t version;
    uint32_t pid;     /* 0 unless the stream names a process for each thread, as version 6 can */
    uint64_t time_ns; /* on the stream's clock */
    bool is_sorted;   /* no older event follows it */
    uint32_t *note;   /* for the listener's own use: one for each class of event, and 0 at first */
};

/* A stream announces a class just before its first event. */
struct nettrace_class {
    enum nettrace_provider provider;
    uint32_t id, version, level;
    uint64_t keywords; /* any one of which enables it */
    uint32_t note;
};

struct nettrace_header {
    uint32_t version; /* of the format; 0 until it is known */
    uint8_t pointer_size;
    uint32_t pid;
    uint64_t started_ns, started_unix_ns;
    uint64_t ticks_per_second; /* 0 until the header has been read */
};

struct nettrace_writer;

/* Set what is wanted of the first group, and zero the rest. */
struct nettrace {
    void (*on_event)(void *context, const struct nettrace_event *event); /* if NULL, blocks of events are not read */
    void *context;
    void (*on_class)(void *context, const struct nettrace_class *class); /* may be NULL */
    void (*on_sequence_point)(void *context, uint64_t time_ns);          /* no older event follows; may be NULL */
    bool skips_stacks;                                                   /* then each event's is empty */
    bool can_seek; /* the caller feeds it from nettrace_wanted_offset(), which steps over blocks that are not read */

    struct nettrace_header header;
    bool has_ended;
    uint64_t events_lost;
    uint64_t lost_since_ns; /* the latest loss came after this time */

    struct buffer unread;
    uint64_t offset;                 /* of that in the stream */
    struct nettrace_class *classes;  /* owned */
    struct nettrace_writer *writers; /* owned */
    size_t class_count, writer_count;
    bool has_odd_class_ids;
    struct id_map class_indexes, writer_indexes, threads, label_versions, stacks;
    struct buffer addresses;
    uint64_t sequence_point_ns;
};

/* False if the stream is malformed or past a limit. */
bool nettrace_feed(struct nettrace *reader, const void *data, size_t size, struct error *error);

static inline uint64_t nettrace_wanted_offset(const struct nettrace *reader)
{
    return reader->offset + reader->unread.size;
}

/* Goes back to 0, or to a value that `offset` has had during a call of a listener. The classes stay known, and the
 * count of lost events means nothing afterwards. */
void nettrace_seek(struct nettrace *reader, uint64_t offset);

void nettrace_clear(struct nettrace *reader);
