#include "cli/client.h"

#include "capture/capturer.h"
#include "common/buffer_text.h"
#include "common/log.h"

#include <curl/curl.h>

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

static char *capture_path(const struct invocation *invocation, const char *id)
{
    static const char *const passed_on[] = { "kind", "duration", "format", "rundown" };
    struct buffer path = { 0 };
    buffer_format(&path, "/api/v1/processes/%s/stacks?format=folded", id);
    for (size_t i = 0; i < COUNT_OF(passed_on); i++) {
        const char *value = invocation_option(invocation, passed_on[i]);
        char *escaped = value ? curl_easy_escape(NULL, value, 0) : NULL;
        if (escaped)
            buffer_format(&path, "&%s=%s", passed_on[i], escaped);
        curl_free(escaped);
    }
    return buffer_take_text(&path);
}

static int stacks(struct invocation *invocation)
{
    const char *kind = invocation_option(invocation, "kind") ?: "jit";
    const char *const *known = stack_kind_names;
    while (*known && !text_equal(*known, kind))
        known++;
    if (!*known)
        return usage_error(invocation->command, "--kind \"%s\": expected jit, exceptions, allocations or cpu", kind);

    struct error error;
    AUTO_CLIENT struct api_client *client = client_new(invocation, &error);
    AUTO_FREE char *id = client ? find_process(client, invocation->operands[0], &error) : NULL;
    AUTO_FREE char *path = id ? capture_path(invocation, id) : NULL;
    AUTO_FREE char *body = path ? client_request(client, "POST", path, PATIENCE, &error) : NULL;
    if (!body) {
        log_error("%s", error.text);
        return client && client_status(client) == 400 ? EXIT_USAGE : EXIT_FAILURE;
    }
    if (client_caveat(client))
        log_warning("incomplete: %s", client_caveat(client));
    if (!*body)
        log_info("the process had no event of the kind %s in that time", kind);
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
                   "Also name precompiled frames. It can freeze a large process for seconds, and needs the token." },
                 CLIENT_OPTIONS },
    .run = stacks,
};
