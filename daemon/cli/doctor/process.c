#include "cli/doctor/process.h"

#include "cli/doctor/room.h"
#include "cli/doctor/socket.h"
#include "cli/launch.h"
#include "common/buffer_text.h"
#include "eventpipe/diagnostics.h"
#include "proc/proc.h"
#include "proc/proc_usage.h"
#include "stats/identity.h"

#include <dirent.h>
#include <linux/capability.h>
#include <unistd.h>

#define PROVIDER "/libcoreclrtraceptprovider.so"
#define SERVE_AS_ROOT AS_ROOT("clrwatch serve  # as root, in place of the one that runs")
#define STACKS_CAPABILITIES (1U << CAP_SYS_PTRACE | 1U << CAP_DAC_OVERRIDE)

struct subject {
    uint32_t pid;
    char *restart; /* the command that starts it again with tracing */
    bool has_own_pids;
};

static bool maps(uint32_t pid, const char *file)
{
    AUTO_FREE char *line = proc_find_mapping(pid, file);
    return line;
}

static char *drop_in_command(const char *drop_in, const char *unit)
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

static char *restart_command(uint32_t pid, const char *arguments, size_t size)
{
    char cgroups[4096];
    struct proc_usage usage = { 0 };
    proc_read(pid, "cgroup", cgroups, sizeof cgroups);
    bool is_system_service = strstr(cgroups, "/system.slice/");
    proc_usage_take_cgroups(&usage, cgroups);
    char *command =
        is_system_service && text_ends_with(usage.unit, ".service") ? drop_in_command("trace.conf", usage.unit) : NULL;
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

static void examine_variables(struct checklist *list, const struct subject *subject)
{
    AUTO_FREE char *enabled = proc_runtime_variable(subject->pid, "EnableEventLog");
    AUTO_FREE char *config = proc_runtime_variable(subject->pid, "LTTngConfig");
    AUTO_FREE char *filter = proc_runtime_variable(subject->pid, "EventSourceFilter");
    AUTO_FREE char *lttng = proc_runtime_variable(subject->pid, "LTTng");
    uint64_t keywords = keywords_from_variables(enabled ?: "", config ?: "");
    const char *mend = subject->restart;
    if (enabled && strtoul(enabled, NULL, 16) && (keywords == UINT64_MAX || !filter || !*filter))
        checklist_add(
            list, GRADE_PROBLEM, mend,
            "HARMFUL: EnableEventLog is set without %s. That turns on every event, forces a heap dump, and can "
            "multiply the process's CPU time",
            keywords == UINT64_MAX ? "a keyword mask in LTTngConfig" : "EventSourceFilter=none");
    else if (lttng && !strtoul(lttng, NULL, 16))
        checklist_add(list, GRADE_PROBLEM, mend, "DOTNET_LTTng=0 switches all of its events off");
    else if (profile_of_keywords(keywords) == PROFILE_NONE)
        checklist_add(list, GRADE_PROBLEM, mend, "it was started %s",
                      keywords ? "with an LTTngConfig that lacks keywords or the level 5"
                               : "without the tracing variables");
    else
        checklist_add(list, GRADE_OK, NULL, "its variables select the profile %s",
                      profile_name(profile_of_keywords(keywords)));
}

/* A runtime that was built for today's tracer needs no bridge. */
static void examine_libraries(struct checklist *list, const struct subject *subject)
{
    bool has_bridge = maps(subject->pid, "/" BRIDGE_FILE), has_provider = maps(subject->pid, PROVIDER);
    bool has_tracer = maps(subject->pid, TRACER);
    if (has_provider && has_tracer)
        checklist_add(list, GRADE_OK, NULL, "the runtime's provider and the tracer are loaded%s",
                      has_bridge ? ", through the bridge" : "");
    else if (!has_bridge)
        checklist_add(list, GRADE_PROBLEM, subject->restart, "the bridge is not loaded%s, so it emits nothing",
                      has_provider ? "" : ", nor the runtime's provider");
    else if (!has_provider)
        checklist_add(list, GRADE_PROBLEM, "ls \"$(dirname \"$(realpath \"$(which dotnet)\")\")\"/shared/*/*" PROVIDER,
                      "the runtime has not loaded its provider; a build of .NET without that file cannot be traced");
    else if (!explain_lack_of_room(list, subject->pid))
        checklist_add(list, GRADE_PROBLEM, AS_ROOT("apt-get install liblttng-ust1  # where it runs; then restart it"),
                      "the bridge has found no tracer");
}

static const json_t *as_daemon_knows_it(const struct facts *facts, uint32_t pid)
{
    size_t index;
    const json_t *process;
    json_array_foreach(facts->processes, index, process)
        if (json_integer_value(json_object_get(process, "host_pid")) == pid)
            return process;
    return NULL;
}

static bool shares_lttng_home(uint32_t pid, uint32_t other)
{
    AUTO_FREE char *home = lttng_home_of(pid);
    AUTO_FREE char *other_home = lttng_home_of(other);
    return home && other_home && text_equal(home, other_home) &&
           proc_status_number(pid, "Uid:", 10) == proc_status_number(other, "Uid:", 10);
}

static void explain_absence(struct checklist *list, const struct facts *facts, const struct subject *subject)
{
    bool is_private = has_private_session_daemon(facts);
    if (is_private && !shares_lttng_home(subject->pid, facts->daemon_pid)) {
        checklist_add(
            list, GRADE_PROBLEM, SERVE_AS_ROOT,
            "clrwatch has a private session daemon, which sees only its own user's processes with its LTTNG_HOME");
        return;
    }
    AUTO_FREE char *home = lttng_home_of(subject->pid);
    AUTO_FREE char *own_folder = must_format("%s/.lttng", home ?: "");
    if (explain_unreachable_socket(list, subject->pid, is_private ? own_folder : SYSTEM_RUN_FOLDER))
        return;

    AUTO_FREE char *containers = drop_in_command("containers.conf", "clrwatch.service");
    bool may_trace = proc_status_number(facts->daemon_pid, "CapEff:", 16) & 1U << CAP_SYS_PTRACE;
    if (subject->has_own_pids && !may_trace)
        checklist_add(list, GRADE_NOTE, containers ?: SERVE_AS_ROOT,
                      "it is in a container, and clrwatch needs CAP_SYS_PTRACE to tell which process there it is");
    else
        checklist_add(list, GRADE_NOTE, subject->restart,
                      "clrwatch has had no event of it; an idle process that started before the session emits none");
}

static void examine_sight(struct checklist *list, const struct facts *facts, const struct subject *subject)
{
    const json_t *process = as_daemon_knows_it(facts, subject->pid), *note;
    size_t index;
    if (!process) {
        explain_absence(list, facts, subject);
        return;
    }
    checklist_add(list, GRADE_OK, NULL, "clrwatch sees it, as %s", text_at(process, "id"));
    json_array_foreach(json_object_get(process, "notes"), index, note)
        checklist_add(list, GRADE_NOTE, NULL, "%s", text_at(note, "message"));
}

static void examine_stacks(struct checklist *list, const struct facts *facts, const struct subject *subject)
{
    struct error error;
    uint32_t daemon = facts->daemon_pid, pid = subject->pid;
    AUTO_CLOSE int socket_file = diagnostics_find(pid, &error);
    AUTO_FREE char *mend = drop_in_command("stacks.conf", "clrwatch.service");
    bool is_same_user = proc_status_number(daemon, "Uid:", 10) == proc_status_number(pid, "Uid:", 10) &&
                        proc_status_number(daemon, "Gid:", 10) == proc_status_number(pid, "Gid:", 10);
    bool has_capabilities = (proc_status_number(daemon, "CapEff:", 16) & STACKS_CAPABILITIES) == STACKS_CAPABILITIES;
    if (socket_file < 0)
        checklist_add(list, GRADE_NOTE,
                      "unset DOTNET_EnableDiagnostics DOTNET_EnableDiagnostics_IPC  # then restart it",
                      "no call stacks can be captured: %s", error.text);
    else if (is_same_user || has_capabilities)
        checklist_add(list, GRADE_OK, NULL, "clrwatch may capture its call stacks");
    else
        checklist_add(list, GRADE_NOTE, mend ?: SERVE_AS_ROOT,
                      "to capture the call stacks of another user's process, clrwatch needs CAP_SYS_PTRACE and "
                      "CAP_DAC_OVERRIDE");
}

static void examine(struct checklist *list, const struct facts *facts, uint32_t pid)
{
    char arguments[4096];
    size_t size = proc_read(pid, "cmdline", arguments, sizeof arguments), problems_before = checklist_problems(list);
    struct identity identity = { 0 };
    identity_name_from_command(&identity, arguments, size);
    AUTO_FREE char *name = text_printable(identity.name);
    printf("\n%s, pid %u\n", *name ? name : "dotnet", pid);

    AUTO_FREE char *restart = restart_command(pid, arguments, size);
    struct subject subject = { pid, restart, false };
    proc_inner_pid(pid, &subject.has_own_pids);
    examine_variables(list, &subject);
    examine_libraries(list, &subject);
    if (facts->processes && checklist_problems(list) == problems_before)
        examine_sight(list, facts, &subject);
    if (facts->daemon_pid)
        examine_stacks(list, facts, &subject);
}

enum sighting { NOT_DOTNET, DOTNET, CLOSED_TO_US, SIGHTING_COUNT };

static enum sighting look_at(uint32_t pid)
{
    char byte[2];
    if (proc_read(pid, "maps", byte, sizeof byte))
        return maps(pid, "/libcoreclr.so") ? DOTNET : NOT_DOTNET;
    return proc_read(pid, "cmdline", byte, sizeof byte) ? CLOSED_TO_US : NOT_DOTNET;
}

void examine_process(struct checklist *list, const struct facts *facts, uint32_t pid)
{
    enum sighting sighting = look_at(pid);
    AUTO_FREE char *as_root = must_format(
        geteuid() == 0 ? "clrwatch doctor %u  # on the host, or with CAP_SYS_PTRACE" : "sudo clrwatch doctor %u", pid);
    if (sighting == DOTNET)
        examine(list, facts, pid);
    else if (sighting == CLOSED_TO_US)
        checklist_add(list, GRADE_PROBLEM, as_root, "pid %u is closed to this user", pid);
    else
        checklist_add(
            list, GRADE_PROBLEM, "clrwatch doctor",
            "pid %u is no process with libcoreclr.so; Native AOT and self-contained single-file programs cannot "
            "be traced",
            pid);
}

void examine_all_processes(struct checklist *list, const struct facts *facts)
{
    size_t counts[SIGHTING_COUNT] = { 0 };
    DIR *folder = opendir("/proc");
    for (const struct dirent *entry; folder && (entry = readdir(folder));) {
        uint64_t pid;
        enum sighting sighting = text_to_number(entry->d_name, &pid) ? look_at((uint32_t)pid) : NOT_DOTNET;
        counts[sighting]++;
        if (sighting == DOTNET)
            examine(list, facts, (uint32_t)pid);
    }
    if (folder)
        closedir(folder);
    puts(counts[DOTNET] ? "" : "\nNo .NET process was found.");
    if (counts[CLOSED_TO_US])
        checklist_add(list, GRADE_NOTE, geteuid() == 0 ? NULL : "sudo clrwatch doctor",
                      "processes that this user may not examine: %zu", counts[CLOSED_TO_US]);
}
