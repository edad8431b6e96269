#include "discovery/setup.h"

#include "common/buffer_text.h"
#include "common/text.h"
#include "config/installation.h"
#include "config/profile.h"
#include "discovery/room.h"
#include "discovery/tracer_socket.h"
#include "proc/proc.h"

#define RUNTIME "/libcoreclr.so"
#define PROVIDER "/libcoreclrtraceptprovider.so"

static bool lacks_provider_file(uint32_t pid, const char *maps)
{
    const char *end = strstr(maps, RUNTIME), *line = end;
    while (line > maps && line[-1] != '\n')
        line--;
    const char *start = strchr(line, '/');
    AUTO_FREE char *folder = must_format("%.*s", (int)(end - start), start);
    AUTO_FREE char *runtime = must_format("%s" RUNTIME, folder);
    AUTO_FREE char *provider = must_format("%s" PROVIDER, folder);
    return proc_lacks_file(pid, provider) && !proc_lacks_file(pid, runtime); /* an upgrade may have removed both */
}

struct obstacle obstacle_in_runtime(uint32_t pid, const char *maps)
{
    AUTO_FREE char *watch = must_format("clrwatch watch %u", pid);
    if (strstr(maps, PROVIDER))
        return (struct obstacle){ 0 };
    if (!strstr(maps, RUNTIME))
        return obstacle_new(OBSTACLE_NO_PROVIDER, watch,
                            "it is a self-contained single-file or Native AOT program, which LTTng cannot record");
    if (strstr(maps, "/ld-musl-"))
        return obstacle_new(OBSTACLE_NO_PROVIDER, watch, "it runs on musl, where the bridge cannot be loaded");
    if (lacks_provider_file(pid, maps))
        return obstacle_new(OBSTACLE_NO_PROVIDER, watch, "its build of .NET lacks %s, so LTTng cannot record it",
                            &PROVIDER[strlen("/")]);
    return (struct obstacle){ 0 };
}

uint64_t keywords_of_process(uint32_t pid)
{
    AUTO_FREE char *enabled = proc_runtime_variable(pid, "EnableEventLog");
    AUTO_FREE char *config = proc_runtime_variable(pid, "LTTngConfig");
    return keywords_from_variables(enabled ?: "", config ?: "");
}

struct obstacle obstacle_in_variables(uint32_t pid, const char *restart)
{
    AUTO_FREE char *lttng = proc_runtime_variable(pid, "LTTng");
    uint64_t keywords = keywords_of_process(pid);
    if (lttng && !strtoul(lttng, NULL, 16))
        return obstacle_new(OBSTACLE_NOT_STARTED_FOR_TRACING, restart, "DOTNET_LTTng=0 switches all of its events off");
    if (profile_of_keywords(keywords) == PROFILE_NONE)
        return obstacle_new(OBSTACLE_NOT_STARTED_FOR_TRACING, restart, "it was started %s",
                            keywords ? "with an LTTngConfig that lacks keywords or the level 5"
                                     : "without the tracing variables");
    return (struct obstacle){ 0 };
}

/* A runtime that was built for today's tracer needs no bridge. */
struct obstacle obstacle_in_libraries(const char *maps, const char *restart)
{
    bool has_provider = strstr(maps, PROVIDER);
    if (has_provider && strstr(maps, TRACER))
        return (struct obstacle){ 0 };
    if (!strstr(maps, "/" BRIDGE_FILE))
        return obstacle_new(OBSTACLE_NOT_STARTED_FOR_TRACING, restart,
                            "the bridge is not loaded%s, so it emits nothing",
                            has_provider ? "" : ", nor the runtime's provider");
    if (!has_provider)
        return obstacle_new(OBSTACLE_NO_PROVIDER, restart, "the runtime has not loaded its provider");
    struct obstacle lack = obstacle_of_room(maps);
    if (lack.kind)
        return lack;
    return obstacle_new(OBSTACLE_NO_TRACER, AS_ROOT("apt-get install liblttng-ust1  # where it runs; then restart it"),
                        "the bridge has found no tracer");
}

char *drop_in_command(const char *drop_in, const char *unit)
{
    AUTO_FREE char *folder = bridge_folder(&(struct error){ "" });
    AUTO_FREE char *file = must_format("%s/drop-ins/%s", folder ?: "", drop_in);
    AUTO_FREE char *source = text_shell_word(file);
    AUTO_FREE char *name = text_shell_word(unit);
    if (access(file, R_OK) < 0)
        return NULL;
    return must_format("%sinstall -D -m 644 -t /etc/systemd/system/%s.d %s && %s && %s %s", AS_ROOT(""), name, source,
                       AS_ROOT("systemctl daemon-reload"), AS_ROOT("systemctl restart"), name);
}

char *restart_command(uint32_t pid, const char *arguments, size_t size)
{
    char cgroups[4096];
    struct origin origin = { 0 };
    proc_read(pid, "cgroup", cgroups, sizeof cgroups);
    origin_take_cgroups(&origin, cgroups);
    bool is_system_service = strstr(cgroups, "/system.slice/") && text_ends_with(origin.unit, ".service");
    char *command = is_system_service ? drop_in_command("trace.conf", origin.unit) : NULL;
    if (command)
        return command;
    struct buffer text = { 0 };
    buffer_append_text(&text, "clrwatch run --");
    for (const char *argument = arguments; argument < arguments + size; argument += strlen(argument) + 1) {
        AUTO_FREE char *word = text_shell_word(argument);
        buffer_format(&text, " %s", word);
    }
    return buffer_take_text(&text);
}
