#include "cli/client.h"

#include "common/clock.h"
#include "common/log.h"

#define PATIENCE MINUTE

static void print_outcome(const struct api_client *client, const json_t *watch, const char *pid)
{
    AUTO_FREE char *service = text_printable(json_text_at(watch, "service"));
    AUTO_FREE char *id = text_printable(json_text_at(watch, "process_id"));
    const char *state = json_text_at(watch, "state");
    if (text_starts_with(state, "stop"))
        printf("No longer watching pid %s.\n", pid);
    else if (!text_equal(state, "running") || !*id)
        printf("Pid %s is not counted yet; %s/api/v1/status shows how it goes on.\n", pid, client_url(client));
    else
        printf("Watching pid %s (%s)%s.\n%s/api/v1/processes/%s\n", pid, service,
               text_equal(json_text_at(watch, "events"), "supplement") ? " for what LTTng cannot give" : "",
               client_url(client), id);
}

static int watch(struct invocation *invocation)
{
    const char *pid = invocation->operands[0];
    if (!text_to_number(pid, &(uint64_t){ 0 }))
        return usage_error(invocation->command, "\"%s\" is not a pid; to watch by name, give `clrwatch serve` --watch",
                           pid);

    struct error error;
    const char *method = invocation_option(invocation, "stop") ? "DELETE" : "POST";
    AUTO_FREE char *path = must_format("/api/v1/watches/%s", pid);
    AUTO_CLIENT struct api_client *client = client_new(invocation, &error);
    AUTO_FREE char *body = client ? client_request(client, method, path, PATIENCE, &error) : NULL;
    json_auto_t *answer = body ? json_loads(body, 0, NULL) : NULL;
    if (!answer) {
        log_error("%s", body ? "the answer is not clrwatch's" : error.text);
        return EXIT_FAILURE;
    }
    print_outcome(client, answer, pid);
    return finish_output();
}

const struct command command_watch = {
    .name = "watch",
    .operands = "PID",
    .summary = "Have the daemon watch a running process, which needs no restart and no tracing.",
    .min_operands = 1,
    .max_operands = 1,
    .options = { { "stop", NULL, "Stop watching it." }, CLIENT_OPTIONS },
    .run = watch,
};
