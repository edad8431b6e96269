/* What travels through a ring. Records are self-contained, so a worker shares no memory with the reader.
 * An event goes to the worker that owns its process; every other record goes to all workers. */
#pragma once

#include "ctf/fields.h"
#include "ingest/positions.h"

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

struct event_record {
    struct record head;
    uint64_t pid_ns;
    uint32_t pid, tid;
    uint32_t class_index;
    struct ctf_marks marks;
    uint8_t payload[];
};

struct trace_record {
    struct record head;
    char uuid[40], boot_id[40], hostname[256], session[256];
    uint64_t clock_offset_ns;
    int64_t uid;
    bool is_live;
    bool is_local; /* live, and from the kernel that we run on */
};

struct class_record {
    struct record head;
    uint32_t class_index;
    char name[256];
    struct ctf_layout layout;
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
