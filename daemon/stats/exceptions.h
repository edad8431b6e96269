/* The exceptions of one process. Only the worker that owns the process calls these. A zeroed struct is empty.
 *
 * No profile has the throw event: the runtime crashes in it if an exception has no message. So catches are counted,
 * which name a method and no type. Types come from a watch, a stack capture, or a session that someone else has made.
 */
#pragma once

#include "clr/event.h"
#include "common/topk.h"
#include "stats/spans.h"

#define MAX_EXCEPTION_TYPES 64

struct process;

struct exceptions {
    struct topk by_catcher;
    struct topk by_type;   /* the sample is the first message, if those are kept */
    struct spans uncaught; /* throws that are counted already, so that their catches must not be */
    uint64_t last_throw_ns;
};

void exceptions_thrown(struct process *process, const struct clr_event *event, uint64_t *row);
void exceptions_caught(struct process *process, const struct clr_event *event, uint64_t *row);

/* These two only fill in the tables. */
void exceptions_note_type(struct process *process, const struct clr_event *event);
void exceptions_note_catcher(struct process *process, const struct clr_event *event);

/* Adds the types that a stack capture has seen since that time, unless throw events have told the same. */
void exceptions_take_types(struct process *process, const struct topk *types, uint64_t since_ns);

size_t exceptions_bytes(const struct exceptions *exceptions);
void exceptions_clear(struct exceptions *exceptions);
