#include "http/request.h"

#include "common/json.h"

#include <microhttpd.h>
#include <stdarg.h>

struct answer problem_answer(unsigned status, const char *detail, const char *name, const char *value)
{
    json_t *problem = json_pack("{s:s, s:s, s:i, s:o}", "type", "about:blank", "title",
                                MHD_get_reason_phrase_for(status), "status", status, "detail", json_text(detail));
    if (name)
        json_object_set_new(problem, name, json_text(value));
    struct buffer body = { 0 };
    json_append(&body, problem);
    buffer_shrink(&body);
    return (struct answer){
        .status = status, .content_type = "application/problem+json", .body = (char *)body.block, .size = body.size
    };
}

void request_refuse(struct request *request, unsigned status, const char *format, ...)
{
    char detail[2048];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(detail, sizeof detail, format, arguments);
    va_end(arguments);
    request->answer = problem_answer(status, detail, NULL, NULL);
}
