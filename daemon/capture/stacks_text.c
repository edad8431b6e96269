#include "capture/stacks_text.h"

#include "common/buffer_text.h"

void caller_append_text(struct buffer *out, const json_t *caller)
{
    const char *file = json_text_at(caller, "file"), *module = json_text_at(caller, "module");
    const char *library = json_text_at(caller, "library");
    bool is_first_line = text_equal(json_text_at(caller, "line_kind"), "method");
    buffer_append_text(out, json_text_at(caller, "method"));
    if (*file)
        buffer_format(out, " %s %s:%" JSON_INTEGER_FORMAT, is_first_line ? "starting at" : "at", file,
                      json_integer_value(json_object_get(caller, "line")));
    else if (*module)
        buffer_format(out, " in %s", module);
    if (*library)
        buffer_format(out, " through %s", library);
    buffer_format(out, " (%.0f %%%s)", 100 * json_number_value(json_object_get(caller, "share")),
                  json_is_true(json_object_get(caller, "uncertain")) ? ", uncertain" : "");
}

void caller_append_problem(struct buffer *out, const json_t *caller)
{
    const char *doubt = json_text_at(caller, "uncertain_because"), *line_problem = json_text_at(caller, "line_problem");
    if (*doubt)
        buffer_format(out, " %s", doubt);
    else if (*line_problem)
        buffer_format(out, " No source line: %s", line_problem);
}

void stack_append_folded(struct buffer *out, const json_t *stack)
{
    size_t depth;
    const json_t *frame;
    json_array_foreach(json_object_get(stack, "frames"), depth, frame) {
        AUTO_FREE char *name = text_printable(json_text_at(frame, "name"));
        for (char *separator; (separator = strchr(name, ';'));)
            *separator = ':';
        buffer_format(out, "%s%s", depth ? ";" : "", name);
    }
    buffer_format(out, " %.0f\n", json_number_value(json_object_get(stack, "weight")));
}
