#include "stats/process.h"

#define MAX_CATCHERS 64
#define LONGEST_NAME (4 * KIB)
#define LONGEST_UNWINDING MINUTE /* a throw has no catch if another replaces it, or if native code takes it */

/* A name has one row, whichever source gave it. */
static struct raw_text as_utf8(struct raw_text text, char room[static LONGEST_NAME])
{
    if (!text.is_utf16)
        return text;
    text_decode(text, room, LONGEST_NAME);
    return raw_text_of(room);
}

void exceptions_note_type(struct process *process, const struct clr_event *event)
{
    char room[LONGEST_NAME];
    process->exceptions.last_throw_ns = event->time_ns;
    struct topk_row *type =
        count_name(&process->exceptions.by_type, as_utf8(event->exception.type, room), 0, MAX_EXCEPTION_TYPES);
    if (!type->sample && process->context->keeps_exception_messages)
        type->sample = text_decoded(event->exception.message, MAX_TABLE_NAME);
}

RARE void exceptions_thrown(struct process *process, const struct clr_event *event, uint64_t *row)
{
    row[FIGURE_EXCEPTIONS]++;
    spans_nest(&process->exceptions.uncaught, (struct span){ .tid = event->tid, .start_ns = event->time_ns });
    exceptions_note_type(process, event);
    jit_note_throw(process, event);
}

/* The runtime writes "instance void [Assembly] Space.Type::Name(int32)". Elsewhere we show "Space.Type.Name(int32)". */
static char *catcher_name(struct raw_text signature)
{
    AUTO_FREE char *text = text_decoded(signature, SIZE_MAX);
    const char *colons = strstr(text, "::"), *type = text;
    for (const char *at = text; colons && (at = strstr(at, "] ")) && at < colons; at++)
        type = at + strlen("] ");
    AUTO_FREE char *name =
        colons ? must_format("%.*s.%s", (int)(colons - type), type, colons + strlen("::")) : must_strdup(text);
    return text_decoded(raw_text_of(name), MAX_TABLE_NAME);
}

void exceptions_note_catcher(struct process *process, const struct clr_event *event)
{
    char room[LONGEST_NAME];
    struct raw_text method = as_utf8(event->caught.method, room);
    struct topk_row *catcher =
        topk_row(&process->exceptions.by_catcher, hash_bytes(method.data, method.size), MAX_CATCHERS);
    catcher->name = catcher->name ?: catcher_name(method);
    catcher->sums[0]++;
}

RARE void exceptions_caught(struct process *process, const struct clr_event *event, uint64_t *row)
{
    exceptions_note_catcher(process, event);
    struct span thrown;
    if (spans_close(&process->exceptions.uncaught, event->tid, 0, &thrown) &&
        minus_or_zero(event->time_ns, thrown.start_ns) < LONGEST_UNWINDING)
        return;
    row[FIGURE_EXCEPTIONS]++;
    jit_note_catch(process, event);
}

void exceptions_take_types(struct process *process, const struct topk *types, uint64_t since_ns)
{
    if (process->exceptions.last_throw_ns >= since_ns)
        return;
    for (const struct topk_row *seen = types->rows; seen != types->rows + types->count; seen++) {
        struct topk_row *type = name_row(&process->exceptions.by_type, raw_text_of(seen->name), 0, MAX_EXCEPTION_TYPES);
        type->sums[0] += seen->sums[0];
        if (!type->sample && process->context->keeps_exception_messages)
            type->sample = must_strdup(seen->sample);
    }
}

size_t exceptions_bytes(const struct exceptions *exceptions)
{
    return topk_bytes(&exceptions->by_catcher) + topk_bytes(&exceptions->by_type);
}

void exceptions_clear(struct exceptions *exceptions)
{
    topk_clear(&exceptions->by_catcher);
    topk_clear(&exceptions->by_type);
    spans_clear(&exceptions->uncaught);
}
