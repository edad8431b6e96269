#include "cli/doctor/group.h"

#include "discovery/tracer_socket.h"
#include "proc/proc.h"

#include <grp.h>
#include <inttypes.h>
#include <limits.h>
#include <pwd.h>

/* That of LTTng 2.15, the first to look its clients up in the group database. */
#define SOCKET_NUMBER_WITH_LOOKUP 11

static bool process_has_group(uint32_t pid, gid_t group)
{
    AUTO_FREE char *listed = proc_find(pid, "status", '\n', "Groups:\t");
    AUTO_FREE char *groups = must_format(" %" PRIu64 " %s", proc_status_number(pid, "Gid:", 10), listed ?: "");
    AUTO_FREE char *wanted = must_format(" %u ", group);
    return strstr(groups, wanted);
}

static bool database_has_member(const struct passwd *user, gid_t group)
{
    int count = NGROUPS_MAX;
    AUTO_FREE gid_t *groups = must_zalloc(NGROUPS_MAX * sizeof *groups);
    count = getgrouplist(user->pw_name, user->pw_gid, groups, &count);
    for (int i = 0; i < count; i++)
        if (groups[i] == group)
            return true;
    return false;
}

/* A minimal Debian no longer has usermod, while our package depends on systemd-sysusers. */
static char *join_command(const char *user, bool has_group, const char *afterwards)
{
    AUTO_FREE char *word = text_shell_word(user);
    if (access("/usr/sbin/usermod", F_OK) < 0)
        return must_format("echo m %s tracing | %s%s", word, AS_ROOT("systemd-sysusers -"), afterwards);
    return must_format("%s%susermod --append --groups tracing %s%s",
                       has_group ? "" : AS_ROOT("groupadd --system tracing && "), AS_ROOT(""), word, afterwards);
}

char *examine_group(struct checklist *list, const struct facts *facts)
{
    uint32_t pid = facts->daemon_pid ?: (uint32_t)getpid();
    uid_t uid = (uid_t)proc_status_number(pid, "Uid:", 10);
    if (!uid)
        return NULL;
    const struct group *tracing = getgrnam("tracing");
    const struct passwd *user = getpwuid(uid);
    const char *name = user ? user->pw_name : "USER";
    unsigned system_socket = socket_number_in(SYSTEM_RUN_FOLDER);

    AUTO_FREE char *mend = NULL;
    bool is_problem = false;
    if (!tracing || !process_has_group(pid, tracing->gr_gid)) {
        mend = join_command(name, tracing, "  # then log in again");
        is_problem = system_socket;
        checklist_add(list, is_problem ? GRADE_PROBLEM : GRADE_NOTE, mend,
                      "user %u is not in the group tracing, so its clrwatch sees only that user's processes", uid);
    } else if (!user || !database_has_member(user, tracing->gr_gid)) {
        mend = join_command(name, true, "");
        is_problem = system_socket >= SOCKET_NUMBER_WITH_LOOKUP;
        checklist_add(list, is_problem ? GRADE_PROBLEM : GRADE_NOTE, mend,
                      "the group database does not have user %u in tracing, so LTTng 2.15 and later refuse it, "
                      "although its process has that group",
                      uid);
    }
    return is_problem ? must_strdup(mend) : NULL;
}
