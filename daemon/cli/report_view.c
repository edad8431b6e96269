#include "cli/report_view.h"

#include "api/routes.h"
#include "cli/command.h"
#include "cli/selection.h"
#include "common/log.h"

#include <microhttpd.h>

static bool find_route(struct query *query, const char *name, struct error *error)
{
    CLEANUP(buffer_clear) struct buffer names = { 0 };
    for (const struct route *const *route = view_routes; *route; route++) {
        if (text_equal(view_name(*route), name + (*name == '/')))
            query->route = *route;
        buffer_format(&names, "%s%s", names.size ? ", " : "", view_name(*route));
    }
    return query->route || fail(error, "expected one of %.*s", (int)names.size, buffer_data(&names));
}

bool report_view_parse(struct report_view *view, const struct api *api, const char *text, struct error *error)
{
    struct query *query = &view->query;
    char *rest = view->text = must_strdup(text);
    query->api = api;
    if (!find_route(query, strsep(&rest, "?"), error))
        return false;
    query_take_defaults(query);
    for (char *value; (value = strsep(&rest, "&"));) {
        const char *name = strsep(&value, "=");
        if (value)
            MHD_http_unescape(value);
        if (*name && !query_take_argument(query, name, value ?: ""))
            return fail(error, "%s", query->reply.problem);
    }
    return true;
}

void report_view_clear(struct report_view *view)
{
    query_clear(&view->query);
    free(view->text);
}

static const struct process_view *choose(const struct roster *roster, const char *wanted)
{
    const struct process_view *chosen = NULL;
    size_t matches = 0;
    for (size_t i = 0; i < roster->count; i++)
        if (is_selected(&roster->views[i]->summary->identity, wanted)) {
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
        if (!matches || is_selected(identity, wanted))
            log_candidate(identity);
    }
    return NULL;
}

int report_view_print(struct report_view *view, const struct roster *roster, const char *wanted)
{
    struct query *query = &view->query;
    const struct process_view *process = choose(roster, wanted);
    if (!process)
        return EXIT_FAILURE;
    query_run_on_process(query, process);
    if (query->reply.refusal) {
        log_error("%s", query->reply.problem);
        return EXIT_FAILURE;
    }
    if (query->reply.caveat)
        log_warning("incomplete: %s", query->reply.caveat);
    fwrite(buffer_data(&query->reply.body), 1, query->reply.body.size, stdout);
    return finish_output();
}
