#include "http/request.h"

#include <assert.h>
#include <inttypes.h>
#include <microhttpd.h>
#include <stdarg.h>

void reply_text(struct request *request, const char *content_type, char *body)
{
    request->status = MHD_HTTP_OK;
    request->content_type = content_type;
    request->body = body;
}

void reply_json(struct request *request, json_t *body)
{
    reply_text(request, "application/json", json_render(body, false));
    json_decref(body);
}

static void reply_details(struct request *request, unsigned status, const char *detail, const char *parameter)
{
    reply_json(request, json_pack("{s:s, s:s, s:i, s:o, s:o*}", "type", "about:blank", "title",
                                  MHD_get_reason_phrase_for(status), "status", status, "detail", json_text(detail),
                                  "parameter", parameter ? json_text(parameter) : NULL));
    request->status = status;
    request->content_type = "application/problem+json";
}

void reply_problem(struct request *request, unsigned status, const char *format, ...)
{
    char detail[2048];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(detail, sizeof detail, format, arguments);
    va_end(arguments);
    reply_details(request, status, detail, NULL);
}

bool reply_bad_parameter(struct request *request, const char *name, const char *problem)
{
    AUTO_FREE char *detail = must_format("parameter \"%s\": %s", name, problem);
    reply_details(request, MHD_HTTP_BAD_REQUEST, detail, name);
    return false;
}

static void add_to_list(struct error *error, const char *word, bool is_first)
{
    size_t length = strlen(error->text);
    format_into(error->text + length, sizeof error->text - length, "%s%s", is_first ? " " : ", ", word);
}

static bool parse_choice(const struct parameter *parameter, const char *text, uint64_t *ret, struct error *error)
{
    fail(error, "expected one of");
    for (*ret = 0; parameter->choices[*ret]; ++*ret) {
        if (text_equal(parameter->choices[*ret], text))
            return true;
        add_to_list(error, parameter->choices[*ret], *ret == 0);
    }
    return false;
}

static bool parse(const struct parameter *parameter, const char *text, struct argument *ret, struct error *error)
{
    uint64_t *number = &ret->number, min = parameter->min, max = parameter->max;
    ret->text = text;
    switch (parameter->type) {
    case PARAMETER_COUNT:
        return (text_to_number(text, number) && *number >= min && *number <= max) ||
               fail(error, "expected a whole number from %" PRIu64 " to %" PRIu64, min, max);
    case PARAMETER_DURATION:
        return (duration_parse(text, number) && *number >= min && *number <= max) ||
               fail(error, "expected a duration from %s to %s", duration_format(min).text, duration_format(max).text);
    case PARAMETER_TIME:
        return time_parse(text, number) || fail(error, "expected an RFC 3339 time, Unix seconds or Unix milliseconds");
    case PARAMETER_CHOICE:
        return parse_choice(parameter, text, number, error);
    case PARAMETER_TEXT:
        break;
    }
    return true;
}

bool request_take_argument(struct request *request, const char *name, const char *text)
{
    const struct parameter *const *parameters = request->route->parameters;
    struct error error, unknown;
    fail(&unknown, parameters[0] ? "unknown; this route takes" : "unknown; this route takes none");
    for (size_t i = 0; i < MAX_PARAMETERS && parameters[i]; i++) {
        if (text_equal(parameters[i]->name, name))
            return parse(parameters[i], text, &request->arguments[i], &error) ||
                   reply_bad_parameter(request, name, error.text);
        add_to_list(&unknown, parameters[i]->name, i == 0);
    }
    /* Scripts add "_" to get past caches. */
    return text_equal(name, "_") || reply_bad_parameter(request, name, unknown.text);
}

void request_take_defaults(struct request *request)
{
    const struct parameter *const *parameters = request->route->parameters;
    for (size_t i = 0; i < MAX_PARAMETERS && parameters[i]; i++)
        if (parameters[i]->fallback)
            request_take_argument(request, parameters[i]->name, parameters[i]->fallback);
}

struct argument request_argument(const struct request *request, const struct parameter *parameter)
{
    size_t i = 0;
    while (i < MAX_PARAMETERS - 1 && request->route->parameters[i] != parameter)
        i++;
    assert(request->route->parameters[i] == parameter);
    return request->arguments[i];
}
