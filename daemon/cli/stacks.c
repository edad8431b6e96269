#include "cli/client.h"

#include "capture/stacks_job.h"
#include "capture/stacks_text.h"
#include "common/buffer_text.h"
#include "common/log.h"

#include <curl/curl.h>

#define CALLERS_SHOWN 3
#define PATIENCE (MAX_CAPTURE + 3 * MINUTE) /* the capture, a rundown, and two of the longest live timers */

/* A host's pid comes before one that a container shows. */
static char *find_process(struct api_client *client, const char *wanted, struct error *error)
{
    static const char *const fields[] = { "id", "host_pid", "pid" };
    json_auto_t *answer = client_get_json(client, "/api/v1/processes?state=running", error);
    uint64_t pid = 0;
    text_to_number(wanted, &pid);
    json_auto_t *as_text = json_text(wanted);
    json_auto_t *as_number = json_count(pid);
    for (size_t i = 0; answer && i < COUNT_OF(fields); i++) {
        const json_t *process, *found = NULL;
        size_t index, matches = 0;
        const json_t *value = text_equal(fields[i], "id") ? as_text : as_number;
        json_array_foreach(json_object_get(answer, "processes"), index, process)
            if (json_equal(json_object_get(process, fields[i]), value)) {
                found = process;
                matches++;
            }
        if (matches == 1)
            return must_strdup(json_string_value(json_object_get(found, "id")) ?: "");
        if (matches) {
            fail(error, "several processes have the pid %s; give the id from /api/v1/processes", wanted);
            return NULL;
        }
    }
    if (answer)
        fail(error, "clrwatch knows no running process %s; `clrwatch doctor PID` says why", wanted);
    return NULL;
}

static char *capture_path(const struct invocation *invocation, const char *id, bool is_folded)
{
    static const char *const passed_on[] = { "kind", "duration", "format", "rundown" };
    struct buffer path = { 0 };
    buffer_format(&path, "/api/v1/processes/%s/stacks?format=json", id);
    for (size_t i = 0; i < COUNT_OF(passed_on); i++) {
        const char *value = invocation_option(invocation, passed_on[i]);
        if (is_folded && text_equal(passed_on[i], "format"))
            continue;
        char *escaped = value ? curl_easy_escape(NULL, value, 0) : NULL;
        if (escaped)
            buffer_format(&path, "&%s=%s", passed_on[i], escaped);
        curl_free(escaped);
    }
    return buffer_take_text(&path);
}

static void log_callers(const json_t *callers)
{
    for (size_t i = 0; i < MIN(json_array_size(callers), CALLERS_SHOWN); i++) {
        const json_t *caller = json_array_get(callers, i);
        struct buffer out = { 0 };
        caller_append_text(&out, caller);
        buffer_append_text(&out, ".");
        caller_append_problem(&out, caller);
        AUTO_FREE char *text = buffer_take_text(&out);
        log_info("called from %s", text);
    }
}

static int print_folded(const char *body, const char *kind)
{
    json_auto_t *result = json_loads(body, 0, NULL);
    const json_t *item, *stacks = json_object_get(result, "stacks");
    if (!json_is_array(stacks)) {
        log_error("the answer is not a capture of clrwatch's");
        return EXIT_FAILURE;
    }
    size_t i;
    json_array_foreach(stacks, i, item) {
        CLEANUP(buffer_clear) struct buffer line = { 0 };
        stack_append_folded(&line, item);
        fwrite(buffer_data(&line), 1, line.size, stdout);
    }
    int status = finish_output();
    json_array_foreach(json_object_get(result, "notes"), i, item)
        log_warning("incomplete: %s", json_string_value(item) ?: "");
    if (!json_array_size(stacks))
        log_info("the process had no event of the kind %s in that time", kind);
    else if (*json_text_at(result, "callers_problem"))
        log_info("no callers. %s", json_text_at(result, "callers_problem"));
    log_callers(json_object_get(result, "callers"));
    return status;
}

static int stacks(struct invocation *invocation)
{
    const char *kind = invocation_option(invocation, "kind") ?: "jit";
    const char *const *known = stack_kind_names;
    while (*known && !text_equal(*known, kind))
        known++;
    if (!*known)
        return usage_error(invocation->command, "--kind \"%s\": expected jit, exceptions, allocations or cpu", kind);

    /* Folded stacks have no place for the callers, so they are folded here, from the JSON. */
    bool is_folded = text_equal(invocation_option(invocation, "format") ?: "folded", "folded");
    struct error error;
    AUTO_CLIENT struct api_client *client = client_new(invocation, &error);
    AUTO_FREE char *id = client ? find_process(client, invocation->operands[0], &error) : NULL;
    AUTO_FREE char *path = id ? capture_path(invocation, id, is_folded) : NULL;
    AUTO_FREE char *body = path ? client_request(client, "POST", path, PATIENCE, &error) : NULL;
    if (!body) {
        log_error("%s", error.text);
        return client && client_status(client) == 400 ? EXIT_USAGE : EXIT_FAILURE;
    }
    if (client_caveat(client))
        log_warning("incomplete: %s", client_caveat(client));
    if (is_folded)
        return print_folded(body, kind);
    fputs(body, stdout);
    return finish_output();
}

const struct command command_stacks = {
    .name = "stacks",
    .operands = "PID",
    .summary = "Capture call stacks from a running process for a few seconds.",
    .min_operands = 1,
    .max_operands = 1,
    .options = { { "kind", "jit|exceptions|allocations|cpu", "Whose stacks. Default: jit." },
                 { "duration", "DURATION", "Up to 30s. Default: the daemon's setting." },
                 { "format", "folded|json|speedscope", "Default: folded." },
                 { "rundown", NULL,
                   "Also name precompiled frames, and give exact lines. It can freeze a large process for seconds, and "
                   "needs the token." },
                 CLIENT_OPTIONS },
    .run = stacks,
};
