#include "app/configuration.h"
#include "cli/command.h"
#include "cli/doctor/checks.h"
#include "common/log.h"

#include <stdarg.h>

void checks_report(struct checks *checks, enum grade grade, const char *mend, const char *format, ...)
{
    static const char *const words[] = { "ok", "note", "PROBLEM" };
    char finding[2048];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(finding, sizeof finding, format, arguments);
    va_end(arguments);
    AUTO_FREE char *text = text_printable(finding);
    AUTO_FREE char *command = text_printable(mend ?: "");
    printf("  %-9s%s\n", words[grade], text);
    if (mend)
        printf("  %9s$ %s\n", "", command);
    checks->problems += grade == GRADE_PROBLEM;
}

uint64_t proc_status_number(uint32_t pid, const char *label, int base)
{
    AUTO_FREE char *value = proc_find(pid, "status", '\n', label);
    return value ? strtoull(value, NULL, base) : 0;
}

static uint32_t local_daemon_pid(const json_t *status)
{
    char name[32];
    uint32_t pid = (uint32_t)json_integer_value(json_object_get(status, "pid"));
    proc_read(pid, "comm", name, sizeof name);
    return text_equal(name, "clrwatch\n") ? pid : 0;
}

static int doctor(struct invocation *invocation)
{
    uint64_t pid = 0;
    const char *operand = invocation->operands[0];
    if (operand && (!text_to_number(operand, &pid) || !pid || pid > INT32_MAX))
        return usage_error(invocation->command, "\"%s\" is not a pid", operand);
    struct error error;
    const char *path = configuration_or_default(NULL);
    AUTO_CONFIGURATION struct configuration *configuration = configuration_load(&invocation->flags, path, &error);
    struct checks checks = { .settings = configuration ? &configuration->settings : &invocation->settings };
    puts("This host");
    if (!configuration && access(path, R_OK) == 0)
        checks_report(&checks, GRADE_PROBLEM, "sudoedit " DEFAULT_CONFIG_FILE, "%s", error.text);

    AUTO_CLIENT struct api_client *client = client_new(invocation, &error);
    if (!client) {
        log_error("%s", error.text);
        return EXIT_FAILURE;
    }
    json_auto_t *status = checks.status = client_get_json(client, "/api/v1/status", &error);
    json_auto_t *list = status ? client_get_json(client, "/api/v1/processes?state=running", &error) : NULL;
    checks.processes = json_object_get(list, "processes");
    checks.daemon_pid = local_daemon_pid(status);
    if (client_status(client) == 401)
        checks_report(&checks, GRADE_PROBLEM, "sudo clrwatch doctor", "%s", error.text);
    else
        examine_host(&checks, &error);
    examine_processes(&checks, (uint32_t)pid);

    printf("\nProblems: %zu\n", checks.problems);
    return finish_output() || checks.problems ? EXIT_FAILURE : EXIT_SUCCESS;
}

const struct command command_doctor = {
    .name = "doctor",
    .operands = "[PID]",
    .summary = "Say why clrwatch sees nothing of a process, or of any, and how to mend that.",
    .max_operands = 1,
    .setting_flags = " relay-live-port ",
    .options = { CLIENT_OPTIONS },
    .run = doctor,
};
