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
    /* clang-format off */
    reply_json(query, json_pack("{s:s, s:o, s:o, s:o, s:o, s:o, s:{s:o, s:o, s:o}, s:o, s:o, s:o, s:o, s:o, s:o, s:o}",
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
