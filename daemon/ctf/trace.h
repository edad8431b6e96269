/* What a trace's metadata says, compiled. It may be CTF 1.8 or CTF 2, bare or in packets; it may arrive in pieces of
 * any size, and grows while a session runs.
 * Its feed owns it, and only the reader's thread calls these. */
#pragma once

#include "common/buffer.h"
#include "ctf/fields.h"
#include "ctf/plan.h"
#include "ctf/tsdl.h"

#define CTF_MAX_METADATA (16 * MIB)
#define CTF_UUID_TEXT 37

struct ctf_event_class {
    char name[256];
    struct ctf_plan context;
    struct ctf_plan payload;
    uint64_t payload_align_mask;
    struct ctf_layout *layout; /* owned; NULL if the payload is not flat */
    uint32_t id, stream_id;
    uint32_t index; /* in the order of declaration, over all of the trace's stream classes */
    bool is_wanted; /* for the user of the trace to set */
};

struct ctf_stream_class {
    struct ctf_plan packet_context;
    struct ctf_plan event_header;          /* with the contexts that every event carries */
    struct ctf_event_class **events_by_id; /* borrowed from the trace; NULL where no id is declared */
    size_t event_id_limit;
};

enum ctf_verdict {
    CTF_READABLE,
    CTF_KERNEL,  /* of no interest, and no fault */
    CTF_REFUSED, /* `problem` says why */
};

struct ctf_trace {
    enum ctf_verdict verdict;
    struct error problem; /* also the first damage found in readable metadata; empty if none */

    char uuid[CTF_UUID_TEXT];
    char hostname[256];
    char boot_id[CTF_UUID_TEXT]; /* LTTng gives the clock the kernel's boot id */
    uint64_t clock_offset_ns;    /* from trace time to Unix time */
    int64_t uid;                 /* whose buffers these are, or -1 if they belong to one process */

    struct ctf_plan packet_header;
    struct ctf_stream_class **stream_classes; /* owned; by id, with gaps */
    size_t stream_id_limit;
    struct ctf_event_class **event_classes; /* owned; by index */
    size_t event_class_count;

    struct {
        enum { FORM_UNKNOWN, FORM_PACKETS, FORM_TEXT } form;
        struct buffer packets, text; /* what has arrived and is not whole yet */
        size_t received, parsed_text, field_budget;
        bool is_ctf2;
        struct tsdl_scope tsdl;
        struct {
            char uuid[CTF_UUID_TEXT]; /* from the preamble */
            bool has_clock;
        } ctf2;
    } parser;
};

struct ctf_trace *ctf_trace_new(void);
void ctf_trace_free(struct ctf_trace *trace); /* accepts NULL */

/* Compiles every statement or fragment that is whole by now. A damaged one is passed over. */
void ctf_trace_add_metadata(struct ctf_trace *trace, const void *bytes, size_t size);

/* No more is coming: uses what it can of a cut-off end, and notes it as a problem. */
void ctf_trace_finish_metadata(struct ctf_trace *trace);

/* True once a stream class is known whose events lack that context, such as the pid that wrote them. */
bool ctf_trace_lacks(const struct ctf_trace *trace, enum ctf_slot context);
