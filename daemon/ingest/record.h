/* What travels through a ring. The reader's thread writes records and one worker reads each. They point to nothing
 * outside the ring, so the two share no other memory. An event goes to the worker that owns its process; every other
 * record goes to all.
 *
 * A trace is a series of events on one clock, and each event is of a class that the trace has announced before. The
 * description of a class and the payload of an event are opaque here: a source writes them, and only the decoders in
 * clr/ read them. */
#pragma once

#include "ingest/positions.h"

/* Tells the decoders how to read a class's description and the payloads of its events. */
enum wire_format {
    WIRE_CTF,       /* a struct ctf_layout, and the payload with a struct ctf_marks */
    WIRE_EVENTPIPE, /* one byte with the size of a pointer, and the payload as the runtime wrote it */
};

enum source_kind { SOURCE_LTTNG, SOURCE_EVENTPIPE };

enum record_kind {
    RECORD_EVENT,
    RECORD_UNUSABLE_EVENT, /* an event without its payload, which is too large or has no layout */
    RECORD_TRACE_OPENED,
    RECORD_CLASS,
    RECORD_WATERMARK,    /* no event of this trace older than `time_ns` is still to come, but for late ones */
    RECORD_LOSS,         /* `time_ns` is where the gap ends */
    RECORD_TRACE_CLOSED, /* `time_ns` is as far as any of its streams got */
    RECORD_SYNC,         /* publish now: the reader is waiting */
};

struct record {
    uint32_t kind;
    uint32_t trace_id;
    uint64_t time_ns; /* on the trace's own clock */
};

#define EVENT_MARKS_SIZE 28

/* What it points to is borrowed, and lasts until the record has been consumed. */
struct event_record {
    struct record head;
    uint64_t pid_ns;
    uint32_t pid, tid;
    uint32_t class_index;
    uint32_t payload_size;
    const void *payload; /* at any address */
    const void *marks;   /* EVENT_MARKS_SIZE bytes on where the payload's fields lie; NULL if its format has none */
};

struct trace_record {
    struct record head;
    char uuid[40], boot_id[40], hostname[256], session[256];
    uint64_t clock_offset_ns;
    int64_t uid;
    bool is_live;
    bool is_local;           /* live, and from the kernel that we run on */
    bool has_pid_namespaces; /* for LTTng: its events name the namespace of their pid */
    enum source_kind source;
    uint64_t keywords; /* of an EventPipe session, whose trace has one process; with LTTng each process has its own */
};

struct class_record {
    struct record head;
    uint32_t class_index;
    enum wire_format format;
    char name[256];
    uint8_t description[]; /* aligned to 8 bytes */
};

struct closing_record {
    struct record head;
    uint64_t whole_until_ns; /* as far as all of its streams got */
};

struct loss_record {
    struct record head;
    uint64_t since_ns;
    uint64_t events_discarded, packets_lost;
    uint64_t gaps; /* outages, in which an unknown number of events went unrecorded */
};
