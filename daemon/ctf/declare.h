/* Adds to a trace what its metadata declares, in terms that belong to neither format. The TSDL and CTF 2 front ends
 * call these on the thread that feeds the trace. Types and texts are borrowed for the call; a null type is empty.
 *
 * A declaration that fails is left out. If that leaves nothing worth reading, it also sets the trace's verdict.
 */
#pragma once

#include "ctf/trace.h"

#define CTF_BIG_ENDIAN_PROBLEM "the trace is big-endian, which clrwatch does not read"

struct ctf_environment {
    struct raw_text domain, hostname, buffering_scheme;
    int64_t buffering_id; /* -1 if absent */
};

struct ctf_clock {
    struct raw_text uuid;
    uint64_t frequency;
    uint64_t offset_seconds, offset_cycles; /* two's complement if negative */
};

struct ctf_stream_declaration {
    uint64_t id;
    const struct ctf_type *packet_context, *event_header, *event_context;
};

struct ctf_event_declaration {
    uint64_t id, stream_id;
    struct raw_text name;
    const struct ctf_type *context, *payload;
};

void ctf_declare_environment(struct ctf_trace *trace, const struct ctf_environment *environment);
bool ctf_declare_trace(struct ctf_trace *trace, struct raw_text uuid, const struct ctf_type *packet_header,
                       struct error *error);
bool ctf_declare_clock(struct ctf_trace *trace, const struct ctf_clock *clock, struct error *error);
bool ctf_declare_stream(struct ctf_trace *trace, const struct ctf_stream_declaration *declared, struct error *error);
bool ctf_declare_event(struct ctf_trace *trace, const struct ctf_event_declaration *declared, struct error *error);

/* Sets the verdict and the error, and returns false. */
bool ctf_refuse(struct ctf_trace *trace, struct error *error, const char *why);
