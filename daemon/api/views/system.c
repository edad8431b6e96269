#include "api/views/view.h"
#include "proc/proc_file.h"
#include "proc/proc_usage.h"

static json_t *command_line_json(const struct identity *identity)
{
    char text[16 * KIB];
    size_t size = proc_read(identity->host_pid, "cmdline", text, sizeof text);
    if (!size)
        return json_null();
    json_t *arguments = json_array();
    for (const char *argument = text; argument < text + size; argument += strlen(argument) + 1)
        json_array_append_new(arguments, *argument ? json_text(argument) : json_string(""));
    return arguments;
}

static json_t *counters_json(const struct query *query)
{
    static const char *const states[][2] = {
        [COUNTERS_OFF] = { "off", "Set hardware_counters = yes in [stats]." },
        [COUNTERS_ON] = { "on", NULL },
        [COUNTERS_ABSENT] = { "absent", "The host has no hardware counters, as is usual in a virtual machine, or its "
                                        "kernel is older than 5.13." },
        [COUNTERS_FORBIDDEN] = { "forbidden", "The kernel or a sandbox forbids perf_event_open. For the service, add "
                                              "the drop-in counters.conf; else see kernel.perf_event_paranoid." },
        [COUNTERS_NO_ROOM] = { "no_room", "There are too few descriptors left for four on each of its threads." },
        [COUNTERS_UNSETTLED] = { "starting", "They are opened at a sample during which no thread starts or ends." },
    };
    enum counters_state state = query->process->summary->coverage.counters;
    if (state == COUNTERS_OFF && query->api->settings->reads_hardware_counters)
        state = COUNTERS_UNSETTLED;
    return json_pack("{s:s, s:s?}", "state", states[state][0], "reason", states[state][1]);
}

static void show_system(struct query *query)
{
    const struct identity *identity = &query->process->summary->identity;
    struct proc_usage usage;
    uint64_t timeouts = proc_file_timeouts();
    bool is_there = proc_usage_read(identity->host_pid, identity->first_seen_ns, &usage);
    if (!is_there && proc_file_timeouts() != timeouts) {
        reply_problem(query, REFUSAL_UNAVAILABLE, "the process's files in /proc do not answer; try again");
        return;
    }
    if (!is_there) {
        reply_problem(query, REFUSAL_NOT_POSSIBLE,
                      "the process is not in this host's /proc: it has exited, runs elsewhere, or is in a container "
                      "that clrwatch has no privilege to look into");
        return;
    }
    proc_usage_describe(identity->host_pid, &usage);
    /* clang-format off */
    reply_json(query, json_pack("{s:s, s:o, s:o, s:o, s:o, s:o, s:{s:o, s:o, s:o}, s:o, s:o, s:o, s:o, s:o, s:o, s:o, s:o}",
        "process_id", identity->id,
        "host_pid", json_count(identity->host_pid),
        "parent_pid", json_count(usage.parent),
        "uid", json_count(usage.uid),
        "bits", json_if(usage.bits, json_count(usage.bits)),
        "started", json_time(usage.started_ns + identity->clock_offset_ns),
        "cpu",
            "seconds", json_seconds(usage.user_ns + usage.system_ns),
            "user_seconds", json_seconds(usage.user_ns),
            "system_seconds", json_seconds(usage.system_ns),
        "threads", json_count(usage.threads),
        "resident_bytes", json_count(usage.resident_bytes),
        "read_bytes", json_if(usage.has_io, json_count(usage.read_bytes)),
        "written_bytes", json_if(usage.has_io, json_count(usage.written_bytes)),
        "unit", json_text(usage.unit),
        "container_id", json_text(usage.container_id),
        "hardware_counters", counters_json(query),
        "command_line", query->api->settings->shows_command_lines ? command_line_json(identity) : json_null()));
    /* clang-format on */
}

const struct route route_system = {
    .path = VIEW_PATH("system"),
    .handle = show_system,
    .summary = "What /proc says of a local process. A field that clrwatch may not or cannot read is null.",
    .schema = "System",
    .needs = ASPECT_LOCAL,
};
