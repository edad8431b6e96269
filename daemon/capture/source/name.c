#include "capture/source/name.h"

#include "common/buffer_text.h"
#include "common/text.h"

#define MAX_NESTING 8

/* A made-up name is "<ORIGIN>", a letter for its kind, and more. The origin can be made up in turn.
 *
 *     <Search>d__4         the state machine of Search      <Search>b__4_0         a lambda in Search
 *     <Main>$              the top-level statements         <Search>g__Check|4_0   its local function Check
 *     <>c__DisplayClass4   the variables of a closure       <Orders>F1A2...__Line  the type Line, local to a file
 */
struct span {
    const char *start, *end;
};

static bool is_empty(struct span span)
{
    return span.start == span.end;
}

static bool split_made_up(struct span name, struct span *ret_origin, struct span *ret_rest)
{
    if (is_empty(name) || *name.start != '<')
        return false;
    size_t depth = 0;
    for (const char *at = name.start; at < name.end; at++) {
        depth += *at == '<';
        if (*at == '>' && --depth == 0) {
            *ret_origin = (struct span){ name.start + 1, at };
            *ret_rest = (struct span){ at + 1, name.end };
            return true;
        }
    }
    return false;
}

/* What follows the first "__", up to any of the stops. */
static struct span own_name(struct span rest, const char *stops)
{
    const char *mark = memmem(rest.start, (size_t)(rest.end - rest.start), "__", 2);
    const char *start = mark ? mark + 2 : rest.end;
    return (struct span){ start, MIN(rest.end, start + strcspn(start, stops)) };
}

static void append_part(struct buffer *out, struct span part)
{
    if (!is_empty(part))
        buffer_format(out, "%s%.*s", out->size ? "." : "", (int)(part.end - part.start), part.start);
}

static void append_method(struct buffer *out, struct span name, unsigned nesting)
{
    struct span origin, rest;
    if (nesting == MAX_NESTING || !split_made_up(name, &origin, &rest) || is_empty(origin)) {
        size_t start = out->size;
        append_part(out, name);
        /* In a type's name, dashes stand for the dots of an explicitly implemented method. */
        for (size_t i = start; nesting > 0 && i < out->size; i++)
            if (buffer_data(out)[i] == '-')
                buffer_data(out)[i] = '.';
        return;
    }
    append_method(out, origin, nesting + 1);
    if (!is_empty(rest) && *rest.start == 'g')
        append_part(out, own_name(rest, "|"));
}

/* Up to the next dot, plus sign or list of type arguments that is not inside a made-up name. */
static struct span next_part(const char *start)
{
    const char *end = start;
    for (size_t depth = 0; *end && (depth > 0 || !strchr(".+[", *end)); end++)
        depth = *end == '>' ? minus_or_zero(depth, 1) : depth + (*end == '<');
    return (struct span){ start, end };
}

char *source_method_name(const char *type, const char *method)
{
    struct buffer out = { 0 };
    struct span name = { method, method + strlen(method) }, origin, rest;
    for (struct span part = next_part(type);; part = next_part(part.end + 1)) {
        bool is_made_up = split_made_up(part, &origin, &rest), is_last = *part.end == '\0' || *part.end == '[';
        int kind = is_made_up && !is_empty(rest) ? *rest.start : '\0';
        if (kind == 'd' && !is_empty(origin))
            name = part;
        else if (kind == 'F')
            append_part(&out, own_name(rest, "`"));
        else if (!(kind == 'c' && is_empty(origin)))
            append_part(&out, (struct span){ part.start, MIN(part.end, strchrnul(part.start, '`')) });
        if (is_last)
            break;
    }
    append_method(&out, name, 0);
    return buffer_take_text(&out);
}
