#include "origin.h"

#include <ctype.h>
#include <stdlib.h>
#include <string.h>

#define HEX "0123456789abcdef"
#define COPY(array, text, length) copy(array, sizeof(array), text, length)

static const struct script_host {
    const char *application, *suffix;
} script_hosts[] = { { "pwsh", ".ps1" }, { "fsi", ".fsx" }, { "csi", ".csx" }, { "dotnet-script", ".csx" } };

static void copy(char *out, size_t size, const char *text, size_t length)
{
    length = length < size ? length : size - 1;
    memcpy(out, text, length);
    out[length] = '\0';
}

static bool ends_with(const char *text, size_t length, const char *suffix)
{
    return length >= strlen(suffix) && strncasecmp(text + length - strlen(suffix), suffix, strlen(suffix)) == 0;
}

static bool is_assembly(const char *path)
{
    return ends_with(path, strlen(path), ".dll") || ends_with(path, strlen(path), ".exe");
}

static const char *next_argument(const char *argument)
{
    return argument + strlen(argument) + 1;
}

static const struct script_host *script_host_named(const char *application)
{
    for (size_t i = 0; i < sizeof script_hosts / sizeof *script_hosts; i++)
        if (strcmp(script_hosts[i].application, application) == 0)
            return &script_hosts[i];
    return NULL;
}

bool origin_is_script_host(const char *application)
{
    return script_host_named(application);
}

/* PowerShell takes any beginning of an option's name, in any case, after one dash or two. */
static bool is_option(const char *argument, const char *name)
{
    const char *word = argument + strspn(argument, "-");
    return word != argument && *word && strncasecmp(word, name, strlen(word)) == 0;
}

/* An inline command may hold secrets, so it counts only if its first word is a script. */
static void take_inline_command(struct origin *origin, const struct script_host *host, const char *command)
{
    command += strspn(command, "& '\"");
    size_t length = strcspn(command, " \t\n;'\"");
    const char *slash = memrchr(command, '/', length), *name = slash ? slash + 1 : command;
    if (ends_with(command, length, host->suffix) && !memchr(command, '=', length))
        COPY(origin->service, name, (size_t)(command + length - name));
}

static void take_script(struct origin *origin, const struct script_host *host, const char *first, const char *end)
{
    const char *previous = "";
    for (const char *argument = first; argument < end; previous = argument, argument = next_argument(argument)) {
        if (is_option(previous, "Command") || is_option(previous, "CommandWithArgs")) {
            take_inline_command(origin, host, argument);
            return;
        }
        /* A script that starts with #! needs no suffix, and comes as a path. */
        bool is_in_place = (argument == first && strchr(argument, '/')) || is_option(previous, "File");
        if (*argument != '-' && (is_in_place || ends_with(argument, strlen(argument), host->suffix))) {
            COPY(origin->service, basename(argument), strlen(basename(argument)));
            return;
        }
    }
}

void origin_take_command(struct origin *origin, const char *arguments, size_t size)
{
    const char *program = arguments, *end = arguments + size;
    if (size && strcmp(basename(program), "dotnet") == 0)
        while (program < end && !is_assembly(program))
            program = next_argument(program);
    if (program >= end)
        return;
    const char *name = basename(program);
    COPY(origin->application, name, strlen(name) - (is_assembly(name) ? strlen(".dll") : 0));
    const struct script_host *host = script_host_named(origin->application);
    if (host && !*origin->service)
        take_script(origin, host, next_argument(program), end);
}

/* Empty if it is not set. */
static const char *variable(char *const *variables, const char *name)
{
    for (size_t length = strlen(name); variables && *variables; variables++)
        if (strncmp(*variables, name, length) == 0 && (*variables)[length] == '=')
            return *variables + length + 1;
    return "";
}

static bool take_variable(char *out, size_t size, char *const *variables, const char *name)
{
    const char *value = variable(variables, name);
    if (*value)
        copy(out, size, value, strlen(value));
    return *value;
}

static void percent_decode(char *out, size_t size, const char *text, const char *end)
{
    for (const char *last = out + size - 1; text < end && out < last; text++) {
        bool is_escape =
            *text == '%' && end - text > 2 && isxdigit((unsigned char)text[1]) && isxdigit((unsigned char)text[2]);
        *out++ = (char)(is_escape ? strtol((const char[]){ text[1], text[2], '\0' }, NULL, 16) : *text);
        text += is_escape ? 2 : 0;
    }
    *out = '\0';
}

/* OpenTelemetry's list is KEY=VALUE,KEY=VALUE, with optional blanks around each part. The last of a key counts. */
static bool take_attribute(char *out, size_t size, char *const *variables, const char *key)
{
    bool found = false;
    for (const char *entry = variable(variables, "OTEL_RESOURCE_ATTRIBUTES"); *entry; entry += strcspn(entry, ",")) {
        entry += strspn(entry, ", \t");
        if (strncmp(entry, key, strlen(key)) != 0)
            continue;
        const char *sign = entry + strlen(key) + strspn(entry + strlen(key), " \t");
        if (*sign != '=')
            continue;
        const char *value = sign + 1 + strspn(sign + 1, " \t"), *end = value + strcspn(value, ",");
        while (end > value && isblank((unsigned char)end[-1]))
            end--;
        if (end > value) {
            percent_decode(out, size, value, end);
            found = true;
        }
    }
    return found;
}

void origin_take_environment(struct origin *origin, char *const *variables, const char *hostname)
{
    if (!take_variable(origin->service, sizeof origin->service, variables, "CLRWATCH_SERVICE") &&
        !take_variable(origin->service, sizeof origin->service, variables, "OTEL_SERVICE_NAME"))
        take_attribute(origin->service, sizeof origin->service, variables, "service.name");
    if (!take_variable(origin->version, sizeof origin->version, variables, "CLRWATCH_VERSION"))
        take_attribute(origin->version, sizeof origin->version, variables, "service.version");

    /* Kubernetes sets this variable in every container, and gives a pod its name as its host name. */
    if (!take_attribute(origin->pod, sizeof origin->pod, variables, "k8s.pod.name") &&
        *variable(variables, "KUBERNETES_SERVICE_HOST"))
        COPY(origin->pod, hostname, strlen(hostname));
}

void origin_take_cgroups(struct origin *origin, const char *cgroups)
{
    for (const char *part = cgroups; *part; part += strspn(part, "/\n")) {
        size_t length = strcspn(part, "/\n");
        if (ends_with(part, length, ".service") || ends_with(part, length, ".scope"))
            COPY(origin->unit, part, length);
        /* Docker, containerd, CRI-O and Podman all put the id into the path: docker-ID.scope, or plain ID. */
        for (const char *at = part; at < part + length; at += strspn(at, HEX) ?: 1)
            if (strspn(at, HEX) == CONTAINER_ID_LENGTH)
                COPY(origin->container, at, CONTAINER_ID_LENGTH);
        part += length;
    }
}
