#include "http/request.h"

#include <assert.h>
#include <inttypes.h>
#include <microhttpd.h>
#include <stdarg.h>

void reply_buffer(struct request *request, const char *content_type, struct buffer *body)
{
    buffer_shrink(body);
    request->answer = (struct answer){ MHD_HTTP_OK, content_type, (char *)body->block, body->size, NULL, NULL };
    *body = (struct buffer){ 0 };
}

bool request_claim(struct request *request, struct buffer *body, size_t other_bytes)
{
    size_t bytes = body->size + other_bytes;
    buffer_map_if_large(body);
    if (!request->claim)
        return true;
    request->claim(request, bytes);
    return bytes <= MAX_ANSWER_BYTES;
}

struct json_body {
    struct request *request;
    struct buffer text;
};

static int append_piece(const char *piece, size_t size, void *context)
{
    struct json_body *body = context;
    request_claim(body->request, &body->text, size);
    buffer_append(&body->text, piece, size);
    return 0;
}

void reply_json(struct request *request, json_t *body)
{
    struct json_body out = { .request = request };
    json_write(body, append_piece, &out);
    json_decref(body);
    buffer_append_text(&out.text, "\n");
    reply_buffer(request, "application/json", &out.text);
}

/* With a member of its own, unless `name` is NULL. */
static void reply_details(struct request *request, unsigned status, const char *detail, const char *name,
                          const char *value)
{
    json_t *problem = json_pack("{s:s, s:s, s:i, s:o}", "type", "about:blank", "title",
                                MHD_get_reason_phrase_for(status), "status", status, "detail", json_text(detail));
    if (name)
        json_object_set_new(problem, name, json_text(value));
    reply_json(request, problem);
    request->answer.status = status;
    request->answer.content_type = "application/problem+json";
}

void reply_problem(struct request *request, unsigned status, const char *format, ...)
{
    char detail[2048];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(detail, sizeof detail, format, arguments);
    va_end(arguments);
    reply_details(request, status, detail, NULL, NULL);
}

bool reply_bad_parameter(struct request *request, const char *name, const char *problem)
{
    AUTO_FREE char *detail = must_format("parameter \"%s\": %s", name, problem);
    reply_details(request, MHD_HTTP_BAD_REQUEST, detail, "parameter", name);
    return false;
}

void reply_too_large(struct request *request, const char *remedy)
{
    reply_problem(request, MHD_HTTP_BAD_REQUEST, "the answer would take more than %zu MiB; %s", MAX_ANSWER_BYTES / MIB,
                  remedy);
}

void reply_no_process(struct request *request)
{
    reply_problem(request, MHD_HTTP_NOT_FOUND, "no process has the id %s; an exited one goes after a while",
                  request->path_word);
}

void reply_needs_profile(struct request *request, enum profile profile)
{
    AUTO_FREE char *why = must_format(
        "its events are not being recorded for this process; both the session and the process need the profile %s",
        profile_name(profile));
    reply_details(request, MHD_HTTP_CONFLICT, why, "needs_profile", profile_name(profile));
}

bool check_time_span(struct request *request, const struct parameter *from, const struct parameter *to)
{
    struct argument since = request_argument(request, from), until = request_argument(request, to);
    return !since.text || !until.text || since.number <= until.number ||
           reply_bad_parameter(request, from->name, "is later than \"to\"");
}

static void handle_detail(struct request *request, const struct detail *detail)
{
    enum aspect needs = request->route->needs;
    if (!detail) {
        reply_no_process(request);
    } else if (needs == ASPECT_HEAP_DUMP && !coverage_has(&detail->view.summary->coverage, needs)) {
        reply_problem(request, MHD_HTTP_CONFLICT,
                      "the trace holds no heap dump of this process. No profile records one, and clrwatch never causes "
                      "one: it takes a session with the GCBulkRoot events, and the keywords 0x900001");
    } else if (!coverage_has(&detail->view.summary->coverage, needs)) {
        reply_needs_profile(request, aspect_profile(needs));
    } else {
        request->detail = detail;
        request->process = &detail->view;
        request->route->handle(request);
    }
}

void request_handle_process(struct request *request, const struct process_view *process)
{
    if (!process) {
        reply_no_process(request);
    } else if (request->route->wants_detail) {
        AUTO_UNREF const struct detail *detail = stats_ask_and_wait(request->api->stats, process, NULL);
        handle_detail(request, detail);
    } else {
        request->process = process;
        request->route->handle(request);
    }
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

static bool parse_choices(const struct parameter *parameter, const char *text, uint64_t *ret, struct error *error)
{
    AUTO_FREE char *copy = must_strdup(text);
    *ret = 0;
    for (char *list = copy, *word; (word = strsep(&list, ","));) {
        uint64_t index;
        if (!parse_choice(parameter, word, &index, error))
            return false;
        *ret |= UINT64_C(1) << index;
    }
    return true;
}

static bool parse_address(const char *text, uint64_t *ret)
{
    text += strncasecmp(text, "0x", 2) == 0 ? 2 : 0;
    size_t digits = strspn(text, "0123456789abcdefABCDEF");
    *ret = strtoull(text, NULL, 16);
    return digits && digits <= 16 && !text[digits];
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
    case PARAMETER_CHOICES:
        return parse_choices(parameter, text, number, error);
    case PARAMETER_SWITCH: {
        bool is_on = true; /* a bare name switches it on */
        bool is_valid = !*text || text_to_bool(text, &is_on);
        *number = is_on;
        return is_valid || fail(error, "expected true or false");
    }
    case PARAMETER_ADDRESS:
        return parse_address(text, number) || fail(error, "expected a hexadecimal address");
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
