#include "discovery/search.h"

#include "common/clock.h"
#include "common/text.h"
#include "proc/proc.h"

#include <dirent.h>
#include <sys/stat.h>

#define FINALIZER_NAME ".NET Finalizer"
#define MAX_THREADS_SEARCHED 256 /* the runtime starts its finalizer early, but after a thread for each heap */

/* For a thread that got its name late, and for a /proc that only imitates loadavg, as in some containers. */
#define SEARCH_ALL_INTERVAL (5 * MINUTE)

static bool name_ends_with(uint32_t tid, const char *suffix)
{
    char name[32];
    proc_read(tid, "comm", name, sizeof name);
    name[strcspn(name, "\n")] = '\0';
    return text_ends_with(name, suffix);
}

uint32_t search_thread_of(uint32_t pid, const char *suffix)
{
    /* The folder has a link for each thread and two of its own, which rules most processes out in one call. */
    struct stat status;
    struct proc_path tasks = proc_path(pid, "task");
    DIR *folder = stat(tasks.text, &status) == 0 && status.st_nlink != 3 ? opendir(tasks.text) : NULL;
    if (!folder)
        return 0;
    uint64_t tid, found = 0, searched = 0;
    for (const struct dirent *entry; !found && searched++ < MAX_THREADS_SEARCHED && (entry = readdir(folder));)
        if (text_to_number(entry->d_name, &tid) && name_ends_with((uint32_t)tid, suffix))
            found = tid;
    closedir(folder);
    return (uint32_t)found;
}

uint32_t search_finalizer_of(uint32_t pid)
{
    return search_thread_of(pid, FINALIZER_NAME);
}

static void search_all(void (*found)(void *, struct sighting), void *context)
{
    DIR *folder = opendir("/proc");
    if (!folder)
        return;
    for (const struct dirent *entry; (entry = readdir(folder));) {
        uint64_t pid;
        uint32_t finalizer = text_to_number(entry->d_name, &pid) ? search_finalizer_of((uint32_t)pid) : 0;
        if (finalizer)
            found(context, (struct sighting){ (uint32_t)pid, finalizer });
    }
    closedir(folder);
}

/* /proc/loadavg ends with "RUNNING/ALL LATEST", which count threads. */
static bool read_thread_ids(uint32_t *ret_count, uint32_t *ret_latest)
{
    char text[128], *rest;
    AUTO_FCLOSE FILE *file = fopen("/proc/loadavg", "re");
    const char *slash = file && fgets(text, sizeof text, file) ? strchr(text, '/') : NULL;
    if (!slash)
        return false;
    *ret_count = (uint32_t)strtoul(slash + 1, &rest, 10);
    *ret_latest = (uint32_t)strtoul(rest, NULL, 10);
    return *ret_latest != 0;
}

void search_for_new(struct search *search, void (*found)(void *context, struct sighting sighting), void *context)
{
    /* A thread is named just after it starts, so each id is looked at in two searches. */
    uint32_t count = 0, latest = 0, first = search->last_ids[1];
    bool has_ids = read_thread_ids(&count, &latest);
    bool has_wrapped = latest < first || latest < search->last_ids[0];
    if (!has_ids || !first || has_wrapped || latest - first > count ||
        monotonic_ns() - search->all_searched_ns > SEARCH_ALL_INTERVAL) {
        search->all_searched_ns = monotonic_ns();
        search_all(found, context);
    } else {
        for (uint32_t tid = first + 1; tid <= latest; tid++)
            if (name_ends_with(tid, FINALIZER_NAME))
                found(context, (struct sighting){ (uint32_t)proc_status_number(tid, "Tgid:", 10), tid });
    }
    search->last_ids[1] = search->last_ids[0];
    search->last_ids[0] = latest;
}

bool sighting_holds(struct sighting sighting)
{
    char thread[32];
    FORMAT(thread, "task/%u", sighting.finalizer_tid);
    return access(proc_path(sighting.pid, thread).text, F_OK) == 0;
}

const char *search_blind_spot(void)
{
    char name[32];
    if (!proc_read(1, "comm", name, sizeof name))
        return "/proc hides the processes of other users, through hidepid= or ProtectProc=.";
    if (proc_pid_namespace((uint32_t)getpid()) != INITIAL_PID_NAMESPACE)
        return "clrwatch runs in a pid namespace, and cannot see the processes outside it.";
    return NULL;
}
