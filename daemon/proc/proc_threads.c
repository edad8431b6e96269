#include "proc/proc_threads.h"

#include "common/text.h"
#include "proc/proc.h"

#include <dirent.h>
#include <fcntl.h>

#define MAX_THREADS 65536

uint32_t *proc_threads_list(uint32_t pid, size_t *ret_count)
{
    uint32_t *tids = NULL;
    size_t count = 0;
    DIR *folder = opendir(proc_path(pid, "task").text);
    for (const struct dirent *entry; folder && count < MAX_THREADS && (entry = readdir(folder));) {
        uint64_t tid;
        if (text_to_number(entry->d_name, &tid))
            APPEND(tids, count, (uint32_t)tid);
    }
    if (folder)
        closedir(folder);
    *ret_count = count;
    return tids;
}

/* The file takes no lock that sleeps. It has the time on a CPU, the time waited for one, and the turns had. The outputs
 * stay as they are if it cannot be read. */
static void read_thread(int tasks, uint32_t tid, uint64_t *ret_wait_ns, uint64_t *ret_switches)
{
    char name[32], text[96] = "", *at;
    FORMAT(name, "%u/schedstat", tid);
    AUTO_CLOSE int fd = openat(tasks, name, O_RDONLY | O_CLOEXEC);
    if (fd < 0 || read(fd, text, sizeof text - 1) <= 0)
        return;
    *ret_wait_ns = strtoull(strchrnul(text, ' '), &at, 10);
    *ret_switches = strtoull(at, NULL, 10);
}

/* A count that has fallen is that of a new thread with the same id. */
static uint64_t gain(const struct id_map *before, struct id_map *now, uint32_t tid, uint64_t value)
{
    const uint64_t *last = id_map_find(before, tid);
    uint64_t *kept = id_map_add(now, tid, MAX_THREADS);
    if (!kept)
        return 0;
    *kept = value;
    return last && *last <= value ? value - *last : value;
}

bool scheduler_sums_read(struct scheduler_sums *sums, uint32_t pid)
{
    size_t count;
    AUTO_FREE uint32_t *tids = proc_threads_list(pid, &count);
    AUTO_CLOSE int tasks = open(proc_path(pid, "task").text, O_PATH | O_DIRECTORY | O_CLOEXEC);
    if (!count || tasks < 0)
        return false;
    struct scheduler_sums now = { .wait_ns = sums->wait_ns, .switches = sums->switches };
    for (size_t i = 0; i < count; i++) {
        /* A thread that cannot be read just now must not count from 0 the next time. */
        const uint64_t *last_wait = id_map_find(&sums->waits, tids[i]);
        const uint64_t *last_switches = id_map_find(&sums->switches_by_thread, tids[i]);
        uint64_t wait_ns = last_wait ? *last_wait : 0, switches = last_switches ? *last_switches : 0;
        read_thread(tasks, tids[i], &wait_ns, &switches);
        now.wait_ns += gain(&sums->waits, &now.waits, tids[i], wait_ns);
        now.switches += gain(&sums->switches_by_thread, &now.switches_by_thread, tids[i], switches);
    }
    scheduler_sums_clear(sums);
    *sums = now;
    return now.switches > 0;
}

void scheduler_sums_clear(struct scheduler_sums *sums)
{
    id_map_clear(&sums->waits);
    id_map_clear(&sums->switches_by_thread);
}
