#include "lttng/supervisor/relay_files.h"

#include "common/base.h"
#include "common/text.h"

#include <dirent.h>
#include <fnmatch.h>
#include <fts.h>
#include <limits.h>
#include <sys/stat.h>
#include <sys/statvfs.h>

#define MAX_PRUNED 256
#define LEAST_ROOM MIB

static void close_walk_at(FTS **walk)
{
    if (*walk)
        fts_close(*walk);
}

/* Follows no link, and stays on one file system. */
static FTS *open_walk(const char *path)
{
    return fts_open((char *const[]){ (char *)path, NULL }, FTS_PHYSICAL | FTS_NOCHDIR | FTS_XDEV, NULL);
}

void relay_files_remove_all(const char *folder)
{
    CLEANUP(close_walk_at) FTS *walk = open_walk(folder);
    for (const FTSENT *entry; walk && (entry = fts_read(walk));)
        if (entry->fts_info != FTS_D)
            remove(entry->fts_path);
}

static bool is_ours(const char *path, const char *channel)
{
    AUTO_FREE char *prefix = must_format("%s_", channel);
    CLEANUP(close_walk_at) FTS *walk = open_walk(path);
    for (const FTSENT *entry; walk && (entry = fts_read(walk));) {
        bool is_expected = entry->fts_info == FTS_D || entry->fts_info == FTS_DP ||
                           (entry->fts_info == FTS_F &&
                            (text_equal(entry->fts_name, "metadata") || text_starts_with(entry->fts_name, prefix)));
        if (!is_expected || entry->fts_statp->st_uid != geteuid())
            return false;
    }
    return walk;
}

void relay_files_prune(const char *folder, const char *session_name, const char *channel)
{
    char host[HOST_NAME_MAX + 1] = "";
    gethostname(host, sizeof host - 1);
    AUTO_FREE char *host_folder = must_format("%s/%s", folder, host);
    DIR *sessions = opendir(host_folder);
    if (!sessions)
        return;
    size_t pruned = 0;
    for (const struct dirent *entry; pruned < MAX_PRUNED && (entry = readdir(sessions));) {
        if (!text_starts_with(entry->d_name, session_name) ||
            fnmatch(RELAY_FILES_DATE_TIME, entry->d_name + strlen(session_name), 0) != 0)
            continue;
        AUTO_FREE char *path = must_format("%s/%s", host_folder, entry->d_name);
        if (is_ours(path, channel)) {
            relay_files_remove_all(path);
            pruned++;
        }
    }
    closedir(sessions);
}

bool relay_files_lack_room(const char *folder)
{
    struct statvfs disk;
    return statvfs(folder, &disk) == 0 && disk.f_blocks &&
           ((geteuid() ? disk.f_bavail : disk.f_bfree) * disk.f_frsize < LEAST_ROOM || (disk.f_files && !disk.f_ffree));
}
