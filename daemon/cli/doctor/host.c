#include "cli/doctor/host.h"

#include "config/ini.h"
#include "lttng/supervisor/control.h"
#include "lttng/supervisor/sizes.h"
#include "proc/proc.h"

#include <grp.h>
#include <inttypes.h>
#include <pwd.h>
#include <sys/statvfs.h>
#include <systemd/sd-daemon.h>

#define SYSTEM_SOCKET "/run/lttng/client-lttng-sessiond"
#define START_SERVICE "sudo systemctl restart clrwatch"

static const char *start_command(const char *with_systemd)
{
    return sd_booted() > 0 ? with_systemd : "clrwatch serve";
}

static void examine_without_daemon(struct checklist *list, const struct facts *facts)
{
    if (control_probe_daemon() == PROBE_SILENT)
        checklist_add(list, GRADE_PROBLEM, "sudo pkill -CONT lttng-sessiond", "lttng-sessiond does not answer");
    else if (control_daemon_is_alive())
        checklist_add(list, GRADE_OK, NULL, "lttng-sessiond runs");
    else
        checklist_add(list, GRADE_PROBLEM, start_command("sudo systemctl start lttng-sessiond"),
                      "no lttng-sessiond runs that this user may use");
    if (probe_port(facts->settings->live_port) == PROBE_FINE)
        checklist_add(list, GRADE_OK, NULL, "lttng-relayd runs");
    else
        checklist_add(list, GRADE_PROBLEM, start_command("sudo systemctl restart clrwatch-relay"),
                      "no lttng-relayd answers on port %" PRIu64, facts->settings->live_port);
}

static bool is_in_group(uint32_t pid, gid_t group)
{
    AUTO_FREE char *listed = proc_find(pid, "status", '\n', "Groups:\t");
    AUTO_FREE char *groups = must_format(" %" PRIu64 " %s", proc_status_number(pid, "Gid:", 10), listed ?: "");
    AUTO_FREE char *wanted = must_format(" %u ", group);
    return strstr(groups, wanted);
}

/* Of the daemon, or of this user if there is none. */
static void examine_group(struct checklist *list, const struct facts *facts)
{
    uint32_t pid = facts->daemon_pid ?: (uint32_t)getpid();
    uid_t uid = (uid_t)proc_status_number(pid, "Uid:", 10);
    const struct group *tracing = getgrnam("tracing");
    const struct passwd *user = getpwuid(uid);
    if (!uid || (tracing && is_in_group(pid, tracing->gr_gid)))
        return;
    AUTO_FREE char *mend =
        must_format("%ssudo usermod --append --groups tracing %s  # then log in again",
                    tracing ? "" : "sudo groupadd --system tracing && ", user ? user->pw_name : "USER");
    checklist_add(list, access(SYSTEM_SOCKET, F_OK) == 0 ? GRADE_PROBLEM : GRADE_NOTE, mend,
                  "user %u is not in the group tracing, so its clrwatch sees only that user's processes", uid);
}

static void examine_room(struct checklist *list, const char *folder, uint64_t needed_bytes, const char *purpose)
{
    struct statvfs disk;
    /* A tmpfs with no limit reports no blocks at all. */
    if (statvfs(folder, &disk) < 0 || !disk.f_blocks)
        return;
    uint64_t free_bytes = disk.f_bavail * disk.f_frsize;
    uint64_t free_mib = free_bytes / MIB, needed_mib = (needed_bytes + MIB - 1) / MIB;
    AUTO_FREE char *word = text_shell_word(folder);
    AUTO_FREE char *mend = must_format("sudo du -xh -d1 %s | sort -h  # then free some space, or enlarge it", word);
    if (free_bytes >= needed_bytes)
        checklist_add(list, GRADE_OK, NULL, "%s has %" PRIu64 " MiB free for %s", folder, free_mib, purpose);
    else
        checklist_add(list, GRADE_PROBLEM, mend,
                      "%s has %" PRIu64 " MiB free, and %s take up to %" PRIu64 " MiB for each user", folder, free_mib,
                      purpose, needed_mib);
}

static void examine_sessions(struct checklist *list, const struct facts *facts)
{
    size_t i, j;
    const json_t *source, *session;
    json_array_foreach(json_object_get(facts->status, "sources"), i, source)
        json_array_foreach(json_object_get(source, "sessions"), j, session) {
            const char *name = text_at(session, "name"), *problem = text_at(session, "problem");
            AUTO_FREE char *word = text_shell_word(name);
            AUTO_FREE char *mend = must_format("lttng list %s", word);
            checklist_add(list, *problem ? GRADE_PROBLEM : GRADE_OK, *problem ? mend : NULL,
                          "session %s of %s is %s%s%s", name, text_at(session, "host"), text_at(session, "state"),
                          *problem ? ": " : "", problem);
        }
}

static const char *mend_for_unreadiness(const json_t *status)
{
    if (text_equal(text_at(status, "control.session_daemon"), "absent"))
        return sd_booted() > 0 ? "sudo systemctl start lttng-sessiond" : "lttng-sessiond --daemonize";
    if (text_equal(text_at(status, "control.relay"), "absent"))
        return sd_booted() > 0 ? "sudo systemctl restart clrwatch-relay" : "lttng-relayd --daemonize";
    return "lttng list  # on the traced host";
}

static void examine_daemon(struct checklist *list, const struct facts *facts)
{
    const json_t *status = facts->status;
    checklist_add(list, GRADE_OK, NULL, "clrwatch %s runs, in the mode %s", text_at(status, "version"),
                  text_at(status, "mode"));
    if (*text_at(status, "problem"))
        checklist_add(list, GRADE_PROBLEM, mend_for_unreadiness(status), "it is not ready: %s",
                      text_at(status, "problem"));
    examine_sessions(list, facts);
    if (json_integer_value(json_get_path(status, "ingest.events_discarded")))
        checklist_add(list, GRADE_NOTE, "sudoedit " DEFAULT_CONFIG_FILE "  # raise buffer_size",
                      "the tracer has discarded events, because its buffers were full");
}

void examine_host(struct checklist *list, const struct facts *facts, const struct error *no_answer)
{
    if (facts->status) {
        examine_daemon(list, facts);
    } else {
        checklist_add(list, GRADE_PROBLEM, start_command(START_SERVICE), "%s", no_answer->text);
        examine_without_daemon(list, facts);
    }
    if (facts->status && !text_equal(text_at(facts->status, "mode"), "session"))
        return;
    const struct settings *settings = facts->settings;
    const char *folder = text_at(facts->status, "control.relay_folder");
    examine_group(list, facts);
    struct host_room room = host_room_now();
    struct session_sizes sizes = session_sizes_choose(settings, room, 0);
    examine_room(list, *folder ? folder : control_home(), sizes.file_bytes * settings->trace_file_count * room.cpus,
                 "the relay's files");
    examine_room(list, SHARED_MEMORY_FOLDER, sizes.user_bytes, "the buffers");
}
