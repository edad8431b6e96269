#include "cli/report_view.h"

#include "api/routes.h"
#include "cli/command.h"
#include "common/log.h"

#include <microhttpd.h>

static bool fail_with_answer(const struct request *request, struct error *error)
{
    json_auto_t *problem = json_loadb(request->answer.body, request->answer.size, 0, NULL);
    return fail(error, "%s", json_string_value(json_object_get(problem, "detail")));
}

static const char *view_name(const struct route *route)
{
    return route->path + strlen(VIEW_PATH(""));
}

static bool find_route(struct request *request, const char *name, struct error *error)
{
    CLEANUP(buffer_clear) struct buffer names = { 0 };
    for (const struct route *const *route = view_routes; *route; route++) {
        if (text_equal(view_name(*route), name + (*name == '/')))
            request->route = *route;
        buffer_format(&names, "%s%s", names.size ? ", " : "", view_name(*route));
    }
    return request->route || fail(error, "expected one of %.*s", (int)names.size, buffer_data(&names));
}

bool report_view_parse(struct report_view *view, const struct api *api, const char *text, struct error *error)
{
    struct request *request = &view->request;
    char *rest = view->query = must_strdup(text);
    request->api = api;
    if (!find_route(request, strsep(&rest, "?"), error))
        return false;
    request_take_defaults(request);
    for (char *value; (value = strsep(&rest, "&"));) {
        const char *name = strsep(&value, "=");
        if (value)
            MHD_http_unescape(value);
        if (*name && !request_take_argument(request, name, value ?: ""))
            return fail_with_answer(request, error);
    }
    return true;
}

void report_view_clear(struct report_view *view)
{
    free(view->request.answer.body);
    free(view->query);
}

static bool is_wanted(const struct identity *identity, const char *wanted)
{
    uint64_t pid;
    return !wanted || text_equal(identity->id, wanted) || strcasecmp(identity->name, wanted) == 0 ||
           (text_to_number(wanted, &pid) && pid == identity->pid);
}

static const struct process_view *choose(const struct roster *roster, const char *wanted)
{
    const struct process_view *chosen = NULL;
    size_t matches = 0;
    for (size_t i = 0; i < roster->count; i++)
        if (is_wanted(&roster->views[i]->summary->identity, wanted)) {
            chosen = roster->views[i];
            matches++;
        }
    if (matches == 1)
        return chosen;
    if (!roster->count)
        log_error("the recording holds no .NET process");
    else
        log_error("%s; choose one of these with --process", matches ? "several processes fit" : "no process fits");
    for (size_t i = 0; i < roster->count; i++) {
        const struct identity *identity = &roster->views[i]->summary->identity;
        if (!matches || is_wanted(identity, wanted))
            log_info("  id %s, pid %u, %s", identity->id, identity->pid, identity->name);
    }
    return NULL;
}

int report_view_print(struct report_view *view, const struct roster *roster, const char *wanted)
{
    struct request *request = &view->request;
    const struct process_view *process = choose(roster, wanted);
    struct error error;
    if (!process)
        return EXIT_FAILURE;
    request_handle_process(request, process);
    if (request->answer.status != MHD_HTTP_OK) {
        fail_with_answer(request, &error);
        log_error("%s", error.text);
        return EXIT_FAILURE;
    }
    if (request->answer.caveat)
        log_warning("incomplete: %s", request->answer.caveat);
    fwrite(request->answer.body, 1, request->answer.size, stdout);
    return finish_output();
}

void report_add_findings(json_t *findings, const struct api *api, const struct process_view *process)
{
    CLEANUP(report_view_clear) struct report_view view = { .request = { .api = api, .route = &route_findings } };
    request_handle_process(&view.request, process);
    json_auto_t *body = json_loadb(view.request.answer.body, view.request.answer.size, 0, NULL);
    size_t index;
    json_t *finding;
    json_array_foreach(json_object_get(body, "findings"), index, finding) {
        json_object_set(finding, "process_id", json_object_get(body, "process_id"));
        json_array_append(findings, finding);
    }
}
