#include "cli/doctor/host.h"

#include "cli/doctor/group.h"
#include "config/ini.h"
#include "discovery/tracer_socket.h"
#include "lttng/supervisor/control.h"
#include "lttng/supervisor/sizes.h"
#include "proc/proc.h"

#include <inttypes.h>
#include <sys/statvfs.h>
#include <systemd/sd-daemon.h>

static const char *start_command(const char *with_systemd)
{
    return sd_booted() > 0 ? with_systemd : "clrwatch serve";
}

static void examine_without_daemon(struct checklist *list, const struct facts *facts)
{
    if (control_probe_daemon() == PROBE_SILENT)
        checklist_add(list, GRADE_PROBLEM, AS_ROOT("pkill -CONT lttng-sessiond"), "lttng-sessiond does not answer");
    else if (control_daemon_is_alive())
        checklist_add(list, GRADE_OK, NULL, "lttng-sessiond runs");
    else
        checklist_add(list, GRADE_PROBLEM, start_command(AS_ROOT("systemctl start lttng-sessiond")),
                      "no lttng-sessiond runs that this user may use");
    if (probe_port(facts->settings->live_port) == PROBE_FINE)
        checklist_add(list, GRADE_OK, NULL, "lttng-relayd runs");
    else
        checklist_add(list, GRADE_PROBLEM, start_command(AS_ROOT("systemctl restart clrwatch-relay")),
                      "no lttng-relayd answers on port %" PRIu64, facts->settings->live_port);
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
    AUTO_FREE char *mend = must_format(AS_ROOT("du -xh -d1 %s | sort -h  # then free some space, or enlarge it"), word);
    if (free_bytes >= needed_bytes)
        checklist_add(list, GRADE_OK, NULL, "%s has %" PRIu64 " MiB free for %s", folder, free_mib, purpose);
    else
        checklist_add(list, GRADE_PROBLEM, mend,
                      "%s has %" PRIu64 " MiB free, and %s take up to %" PRIu64 " MiB for each user", folder, free_mib,
                      purpose, needed_mib);
}

/* A private session daemon answers only its own user, and only under its LTTNG_HOME. Root's `lttng` never asks it. */
static char *lttng_command(const struct facts *facts)
{
    uint32_t pid = facts->daemon_pid;
    if (!pid || !has_private_session_daemon(facts))
        return must_strdup(AS_ROOT("lttng --no-sessiond"));
    AUTO_FREE char *home = lttng_home_of(pid);
    AUTO_FREE char *word = text_shell_word(home ?: "ITS_HOME");
    uint64_t uid = proc_status_number(pid, "Uid:", 10);
    if (uid == geteuid())
        return must_format("LTTNG_HOME=%s lttng --no-sessiond", word);
    return must_format(
        AS_ROOT("setpriv --reuid=%" PRIu64 " --regid=%" PRIu64 " --clear-groups env LTTNG_HOME=%s lttng --no-sessiond"),
        uid, proc_status_number(pid, "Gid:", 10), word);
}

static void examine_sessions(struct checklist *list, const struct facts *facts)
{
    size_t i, j;
    const json_t *source, *session;
    AUTO_FREE char *lttng = lttng_command(facts);
    json_array_foreach(json_object_get(facts->status, "sources"), i, source)
        json_array_foreach(json_object_get(source, "sessions"), j, session) {
            const char *name = text_at(session, "name"), *problem = text_at(session, "problem");
            AUTO_FREE char *word = text_shell_word(name);
            AUTO_FREE char *mend = must_format("%s list %s", lttng, word);
            checklist_add(list, *problem ? GRADE_PROBLEM : GRADE_OK, *problem ? mend : NULL,
                          "session %s of %s is %s%s%s", name, text_at(session, "host"), text_at(session, "state"),
                          *problem ? ": " : "", problem);
        }
}

static char *mend_for_unreadiness(const struct facts *facts)
{
    const json_t *status = facts->status;
    const char *starts_own = "clrwatch serve --start-daemons=yes  # in place of the one that runs";
    if (text_equal(text_at(status, "control.session_daemon"), "absent"))
        return must_strdup(sd_booted() > 0 ? AS_ROOT("systemctl start lttng-sessiond")
                                           : AS_ROOT("lttng-sessiond --daemonize"));
    if (text_equal(text_at(status, "control.relay"), "absent"))
        return must_strdup(sd_booted() > 0 ? AS_ROOT("systemctl restart clrwatch-relay") : starts_own);
    AUTO_FREE char *lttng = lttng_command(facts);
    return must_format("%s list  # on the traced host", lttng);
}

/* While LTTng refuses the user, nothing but `mend_for_group` makes the daemon ready. */
static void examine_daemon(struct checklist *list, const struct facts *facts, const char *mend_for_group)
{
    const json_t *status = facts->status;
    checklist_add(list, GRADE_OK, NULL, "clrwatch %s runs, in the mode %s", text_at(status, "version"),
                  text_at(status, "mode"));
    AUTO_FREE char *mend = mend_for_unreadiness(facts);
    bool is_refused = mend_for_group && !has_private_session_daemon(facts);
    if (*text_at(status, "problem"))
        checklist_add(list, GRADE_PROBLEM, is_refused ? mend_for_group : mend, "it is not ready: %s",
                      text_at(status, "problem"));
    examine_sessions(list, facts);
    if (json_integer_value(json_get_path(status, "ingest.events_discarded")))
        checklist_add(list, GRADE_NOTE, AS_ROOT("editor " DEFAULT_CONFIG_FILE "  # raise buffer_size"),
                      "the tracer has discarded events, because its buffers were full");
}

void examine_host(struct checklist *list, const struct facts *facts, const struct error *no_answer)
{
    bool owns_session = !facts->status || text_equal(text_at(facts->status, "mode"), "session");
    AUTO_FREE char *mend_for_group = owns_session ? examine_group(list, facts) : NULL;
    if (facts->status) {
        examine_daemon(list, facts, mend_for_group);
    } else {
        checklist_add(list, GRADE_PROBLEM, start_command(AS_ROOT("systemctl restart clrwatch")), "%s", no_answer->text);
        examine_without_daemon(list, facts);
    }
    if (!owns_session)
        return;
    const struct settings *settings = facts->settings;
    const char *folder = text_at(facts->status, "control.relay_folder");
    struct host_room room = host_room_now();
    struct session_sizes sizes = session_sizes_choose(settings, room, 0);
    examine_room(list, *folder ? folder : control_home(), sizes.file_bytes * settings->trace_file_count * room.cpus,
                 "the relay's files");
    examine_room(list, SHARED_MEMORY_FOLDER, sizes.user_bytes, "the buffers");
}
